"""The formats that hold traces. A new one is a file here and a line in this table."""

from greenroom.traces.containers.base import Container
from greenroom.traces.containers.chat_log import ChatLog
from greenroom.traces.containers.otlp_json import OtlpJson
from greenroom.traces.containers.tau2 import Tau2Results

JSON_CONTAINERS: tuple[type[Container], ...] = (OtlpJson, Tau2Results, ChatLog)
