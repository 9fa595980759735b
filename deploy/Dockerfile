# From the repository's root: docker build -f deploy/Dockerfile [--target whatsapp|opencode] .

# Debian, since the linked device's native library has no build for Alpine.
FROM python:3.11.14-slim-bookworm AS interpreter

FROM interpreter AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY adapters adapters
COPY bindings bindings
COPY gateway gateway
# `--build-arg EXTRA=voice` adds Whisper to either gateway. Its FFmpeg holds GPL code.
ARG EXTRA=""
RUN python3 -m venv /opt/patchbay \
    && /opt/patchbay/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt ".${EXTRA:+[$EXTRA]}"

# Wheels only: built from source, neonize would download its native library when it is imported.
FROM build AS build-whatsapp
RUN /opt/patchbay/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt '.[whatsapp]'

FROM interpreter AS runtime
RUN groupadd --gid 10001 patchbay \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/patchbay --shell /usr/sbin/nologin patchbay \
    && install -d -m 700 -o patchbay -g patchbay /var/lib/patchbay
# Every `patchbay` command then finds /etc/patchbay/patchbay.toml and /var/lib/patchbay by itself.
ENV PATH=/opt/patchbay/bin:$PATH \
    XDG_CONFIG_HOME=/etc \
    XDG_STATE_HOME=/var/lib \
    PATCHBAY_HTTP__HOST=0.0.0.0
WORKDIR /var/lib/patchbay
EXPOSE 8470
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python3", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8470/readyz')"]
ENTRYPOINT ["patchbay"]
CMD ["serve"]

# The gateway with the linked device. It holds GPL-3.0 code: check the licence before you publish it.
FROM runtime AS whatsapp
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libmagic1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build-whatsapp /opt/patchbay /opt/patchbay
USER 10001:10001

# OpenCode for Compose, with what the orchestrator runs there. Add your projects' own tools to this stage.
FROM node:22.22.0-bookworm-slim AS opencode
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl gh git openssh-client ripgrep tini \
    && rm -rf /var/lib/apt/lists/*
RUN npm install --global opencode-ai@1.19.5 && npm cache clean --force
ARG AGENT_UID=1000
RUN usermod --uid "$AGENT_UID" node && install -d -o node -g node /workspace
COPY adapters/opencode/keep_password.sh adapters/opencode/take_password.js deploy/compose/opencode.json /opt/patchbay/
ENV OPENCODE_CONFIG=/opt/patchbay/opencode.json \
    OPENCODE_DISABLE_AUTOUPDATE=1
WORKDIR /workspace
USER node
EXPOSE 4096
# Its own init, behind the script: Docker's would keep the password in its environment, where commands can read it.
ENTRYPOINT ["/opt/patchbay/keep_password.sh", "tini", "--", "opencode"]
CMD ["serve", "--hostname", "0.0.0.0", "--port", "4096"]

# Last, so that it is the default.
FROM runtime AS gateway
COPY --from=build /opt/patchbay /opt/patchbay
USER 10001:10001
