metrics: [numeric_match]
