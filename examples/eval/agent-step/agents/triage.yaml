model: openai-chat:gpt-4o-mini
instructions: Give the customer's message a short subject and a priority.
output:
  type: object
  required: [subject, priority]
  properties:
    subject: {type: string}
    priority: {type: string, enum: [low, normal, urgent]}
