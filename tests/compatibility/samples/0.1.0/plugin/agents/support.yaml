model: openai-chat:gpt-4o
instructions: Help with orders, briefly.
tools: [shop.*]
