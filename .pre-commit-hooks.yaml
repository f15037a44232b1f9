- id: vramlens-check
  name: vramlens check
  description: Find GPU memory mistakes in PyTorch and PaddlePaddle code.
  language: node
  entry: vramlens check
  types_or: [python, jupyter, shell, dockerfile]
  # One process reads the project's imports and callers once.
  require_serial: true
