release: python -m maiterm.manage migrate --no-input
web: ${WEB_CORE:+taskset -c $WEB_CORE} daphne --bind ${BIND:-127.0.0.1} --port ${PORT:-8737} --verbosity 0 maiterm.asgi:application
worker: celery --app maiterm.celery worker --pool threads --concurrency 4 --queues celery
slow: celery --app maiterm.celery worker --pool threads --concurrency 4 --queues slow
beat: celery --app maiterm.celery beat
