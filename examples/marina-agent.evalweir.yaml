group_by: task
metrics:
  - { metric: column, name: reward, column: reward }
  - { metric: trajectory_exact_match, name: path, ignore_tools: [think], ignore_arguments: [note] }
