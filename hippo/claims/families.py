"""Words that exclude each other: rival tools, opposite qualities, and the places where a claim may hold."""

from hippo.claims.synonyms import canonical

_RIVALS = """
npm pnpm yarn bun
pip poetry uv pipenv conda pdm
postgres mysql mariadb sqlite mongodb redis memcached dynamodb cassandra oracle mssql s3 gcs clickhouse bigquery snowflake etcd memory disk cookie localstorage
ecr gcr ghcr harbor dockerhub quay artifactory nexus
kafka rabbitmq sqs nats pulsar pubsub kinesis
celery sidekiq rq resque
aws gcp azure heroku vercel netlify cloudflare digitalocean
github-actions gitlab-ci jenkins circleci travis buildkite teamcity
github gitlab bitbucket gitea
jira linear trello asana
slack discord irc
confluence notion
datadog prometheus newrelic splunk cloudwatch
pagerduty opsgenie
sentry rollbar bugsnag
terraform pulumi cloudformation cdk ansible
kubernetes nomad ecs swarm lambda
docker podman
helm kustomize
nginx apache caddy haproxy traefik envoy
vault secrets-manager 1password envvars
pytest unittest
jest vitest mocha jasmine
playwright cypress selenium puppeteer
black ruff yapf flake8 pylint autopep8
eslint biome tslint
mypy pyright
webpack vite rollup esbuild parcel
maven gradle bazel cmake meson
gcc clang msvc
react vue angular svelte
redux zustand mobx
django flask fastapi rails
axios httpx aiohttp
python java kotlin rust golang ruby javascript typescript php scala swift bash
rest graphql grpc soap
json yaml toml xml csv protobuf avro parquet ini msgpack
markdown restructuredtext rst asciidoc
http https
tcp udp
utf-8 utf8 utf-16 latin-1 ascii
lf crlf
gzip zstd brotli bzip2 lz4 xz
md5 sha1 sha-1 sha256 sha-256 sha512 bcrypt argon2 argon2id scrypt pbkdf2
rsa ed25519 ecdsa rs256 hs256 es256
ubuntu debian alpine centos fedora rhel
stripe paypal adyen braintree mollie klarna
sendgrid mailgun postmark ses mailchimp sparkpost
twilio vonage messagebird
auth0 okta keycloak cognito
launchdarkly unleash flagsmith
elasticsearch opensearch meilisearch algolia solr typesense
cloudfront fastly akamai
jaeger zipkin honeycomb
argocd flux spinnaker
airflow dagster prefect luigi
alembic flyway liquibase goose
sqlalchemy peewee tortoise
prisma typeorm sequelize drizzle knex
gorm sqlc sqlx
gin fiber gorilla/mux chi
koa fastify nestjs hapi
gunicorn uwsgi waitress
puma unicorn
rspec minitest
junit testng spock
sphinx mkdocs docusaurus hugo jekyll
jinja jinja2 mako handlebars mustache erb haml
tailwind bootstrap sass styled-components
moment.js dayjs day.js date-fns luxon
structlog loguru
zap zerolog logrus slog
winston pino bunyan
log4j logback
pandas polars
pytorch tensorflow jax
renovate dependabot
weasyprint wkhtmltopdf gotenberg reportlab
mapbox openstreetmap
istio linkerd
semver calver
websocket sse
mit gpl bsd apache-2.0
utc localtime cet est pst gmt ist
snake_case camelcase kebab-case pascalcase
tabs spaces
squash rebase merge-commits
main master trunk develop
debug info warn warning
integer float decimal string uuid
cents dollars euros
english german french spanish
"""
_OPPOSITES = """
synchronous asynchronous
public private internal
ascending descending
parallel sequential serial
manual automatic
mutable immutable
stateful stateless
static dynamic
lazy eager
strict lenient
signed unsigned
encrypted plaintext
case-sensitive case-insensitive
read-only writable read-write
uppercase lowercase
inclusive exclusive
absolute relative
single double
increase decrease reduce
hard soft
fast slow
high low
open closed
stable unstable flaky
optimistic pessimistic
horizontal vertical
oldest newest
client-side server-side
light dark
shared dedicated separate
succeed fail
delete preserve
fixed floating
blocking nonblocking
up-to-date stale
trusted untrusted
online offline
allowlist denylist
opt-in opt-out
fifo lifo
big-endian little-endian
zero-based one-based
fail-open fail-closed
gross net
singular plural
verbose quiet
persistent ephemeral
centralized decentralized
monorepo polyrepo
"""
# Two of a line never disagree: they say where a claim holds.
_PLACES = """
production staging development local ci qa sandbox preview canary uat laptop playtest demo
linux windows macos ios android freebsd wsl unix
chrome firefox safari
arm64 amd64
frontend backend mobile desktop web
weekday weekend
inbound outbound
median p50 p90 p95 p99 average

"""
_CALENDAR = """
monday tuesday wednesday thursday friday saturday sunday
january february march april june july august september october november december
"""


def _by_word(listed: str, kind: str) -> dict[str, tuple[str, str]]:
    lines = map(str.split, listed.strip().splitlines())
    return {canonical(word): (kind, f"{kind} {words[0]}") for words in lines for word in words}


FAMILIES = {
    **_by_word(_RIVALS, "choice"),
    **_by_word(_OPPOSITES, "polarity"),
    **_by_word(_PLACES, "place"),
    **_by_word(_CALENDAR, "value"),
}
"""For each word, the kind of disagreement that it has with the rest of its family, and the family."""

# One project uses several members of these families, each for something else.
_MANY_JOBS = frozenset(
    FAMILIES[canonical(word)][1]
    for word in ("postgres", "json", "python", "integer", "main", "debug", "http", "english")
)


def has_one_job(root: str) -> bool:
    """Whether it is a tool whose very name says what it is used for."""
    kind, family = FAMILIES.get(root, ("", ""))
    return kind == "choice" and family not in _MANY_JOBS
