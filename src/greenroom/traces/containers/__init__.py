"""The formats that hold traces. A new one is a file here and a line in this table."""

from greenroom.traces.containers.base import Container
from greenroom.traces.containers.chat_log import ChatLog
from greenroom.traces.containers.flat_spans import FlatSpans, Phoenix
from greenroom.traces.containers.jaeger import Jaeger
from greenroom.traces.containers.langfuse import Langfuse
from greenroom.traces.containers.langsmith import LangSmith
from greenroom.traces.containers.mlflow import Mlflow
from greenroom.traces.containers.otlp_json import OtlpJson
from greenroom.traces.containers.tau2 import Tau2Results
from greenroom.traces.containers.tempo import Tempo

# The first that holds a record reads it, so the most particular come first.
JSON_CONTAINERS: tuple[type[Container], ...] = (
    Tempo,
    OtlpJson,
    Tau2Results,
    Langfuse,
    LangSmith,
    Mlflow,
    Jaeger,
    Phoenix,
    FlatSpans,
    ChatLog,
)
