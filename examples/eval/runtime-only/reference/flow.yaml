input:
  type: object
  required: [total]
  properties:
    total: {type: number}
output:
  type: object
  required: [fee]
  properties:
    fee: {type: number}
steps:
  - id: fee
    value: "${input.total >= 50 ? 0.0 : 4.9}"
result:
  fee: ${steps.fee}
