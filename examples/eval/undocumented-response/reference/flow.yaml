steps:
  - id: alerts
    tool: weather.get_alerts
result: ${size(steps.alerts.active)}
