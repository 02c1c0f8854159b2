# Not the default database, where a TTL policy could reach someone else's collection of the same name.
resource "google_firestore_database" "this" {
  project         = local.project
  name            = "evalweir"
  location_id     = var.region
  type            = "FIRESTORE_NATIVE"
  deletion_policy = "DELETE"
}

resource "google_firestore_index" "this" {
  for_each = { for index in local.wiring.indexes : "${index.collection} ${index.where} ${index.order_by}" => index }

  project    = var.project
  database   = google_firestore_database.this.name
  collection = each.value.collection

  fields {
    field_path = each.value.where
    order      = "ASCENDING"
  }
  fields {
    field_path = each.value.order_by
    order      = each.value.descending ? "DESCENDING" : "ASCENDING"
  }
}

resource "google_firestore_field" "unindexed" {
  for_each = {
    for pair in setproduct(keys(local.wiring.collections), ["data", "nonce"]) : join(" ", pair) => pair
  }

  project    = var.project
  database   = google_firestore_database.this.name
  collection = each.value[0]
  field      = each.value[1]

  index_config {}

  # It goes with the database, and undoing it first would index every document.
  deletion_policy = "ABANDON"
}

resource "google_firestore_field" "expiry" {
  for_each = { for name, collection in local.wiring.collections : name => collection if try(collection.expires, false) }

  project    = var.project
  database   = google_firestore_database.this.name
  collection = each.key
  field      = "expires_at"

  ttl_config {}

  # A TTL policy takes ten minutes at the least, and the provider gives up after twenty.
  timeouts {
    create = "60m"
  }

  # An index on ever-rising values would hold the collection to 500 writes a second.
  index_config {}
}
