# The service by default, or any other command: see docs/guides/containers.md.
FROM python:3.11-slim AS build
WORKDIR /opt/source
COPY . .
# The constraints are the versions that the tests run on.
RUN python -m venv /opt/sitecanon \
    && /opt/sitecanon/bin/pip install --no-cache-dir --constraint requirements-dev.txt ".[postgresql,mysql,s3,serve]"

FROM python:3.11-slim
COPY --from=build /opt/sitecanon /opt/sitecanon
WORKDIR /etc/sitecanon
# A number, because Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["/opt/sitecanon/bin/sitecanon"]
CMD ["serve", "site.toml", "--host", "0.0.0.0", "--port", "8000"]
