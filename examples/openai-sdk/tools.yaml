functions:
  get_order: {class: read}
  refund: {class: write}
