metrics:
  - { metric: trajectory_single_tool_use, name: looked_up, tool_name: tide_table }
slice_by: [attributes.app.desk]
