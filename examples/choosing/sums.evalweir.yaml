matrix:
  model: [custom:small, custom:large]
  prompt_template: ["Answer: {question}", "Think, then answer: {question}"]
metrics: [numeric_match, cost]
budget_usd: 1
