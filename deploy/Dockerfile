# From the repository's root: docker build -f deploy/Dockerfile -t secondkey .
FROM python:3.11-slim AS build
RUN python -m venv /opt/secondkey
COPY requirements.txt /source/
RUN /opt/secondkey/bin/pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN /opt/secondkey/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.11-slim
COPY --from=build /opt/secondkey /opt/secondkey
RUN useradd --uid 10001 --create-home secondkey \
    && install -d -o secondkey -m 700 /var/lib/secondkey
ENV PATH=/opt/secondkey/bin:$PATH \
    SECONDKEY_HOME=/var/lib/secondkey \
    SECONDKEY_GATEWAY=0.0.0.0:8000 \
    SECONDKEY_CONSOLE=0.0.0.0:8001 \
    SECONDKEY_LOG_FORMAT=json
USER 10001
EXPOSE 8000 8001
ENTRYPOINT ["secondkey"]
CMD ["serve"]
