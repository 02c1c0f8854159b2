metrics:
  - { metric: retrieval_recall, name: found, k: 3 }
  - { metric: ndcg, k: 3 }
  - { metric: contains, name: correct, ignore_case: true }
slice_by: [found]
