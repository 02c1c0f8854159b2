metrics: [faithfulness, context_relevance, answer_correctness]
