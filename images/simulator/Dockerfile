# The simulated engine, for tests on a real cluster. From the repository's root:
#   docker build -f images/simulator/Dockerfile --build-arg VERSION=0.31.0 -t simulator:v0.31.0 .

ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
COPY LICENSE README.md pyproject.toml requirements.lock /source/
COPY operator /source/operator
RUN python3 -m venv /opt/simulator \
    && /opt/simulator/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source httptools uvicorn \
    && printf '#!/bin/sh\nexec /opt/simulator/bin/python3 -m sandbox.simulator "$@"\n' > /opt/simulator/bin/vllm \
    && chmod 755 /opt/simulator/bin/vllm
COPY sandbox /source/sandbox
# Into the environment and not onto PYTHONPATH, which a pod may set for itself.
RUN cd /opt/simulator/lib/python3*/site-packages \
    && cp -r /source/sandbox /source/sandbox/simulated_hub/huggingface_hub.py . \
    && python3 -m compileall -q sandbox

FROM ${BASE_IMAGE}
COPY --from=build /opt/simulator /opt/simulator
# Last, so that every version shares its layers.
ARG VERSION=0.31.0
ENV PATH=/opt/simulator/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONUNBUFFERED=1 \
    SIMULATOR_VERSION=${VERSION}
WORKDIR /tmp
USER 65532:65532
ENTRYPOINT ["vllm", "serve"]
