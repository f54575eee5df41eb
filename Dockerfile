# An edge by default, and a node with the command `node`. Untried: see docs/cluster.md.
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/greenroom \
 && /opt/greenroom/bin/pip install --no-cache-dir --constraint constraints.txt '.[cluster]'

FROM python:3.11-slim
COPY --from=build /opt/greenroom /opt/greenroom
RUN useradd --uid 10001 --create-home greenroom && install -d -o greenroom /plugin
USER 10001
WORKDIR /plugin
ENV PATH=/opt/greenroom/bin:$PATH \
    GREENROOM_LOG_FORMAT=json
EXPOSE 4318
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 4318); \
c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["greenroom"]
CMD ["serve", "--host", "0.0.0.0"]
