"""Celery's schedule, made to wait for a queue that no worker reads."""

import logging
from typing import Any

from celery import beat

logger = logging.getLogger(__name__)

# A task is only a reminder to look for work, so more of them would add nothing.
MOST_WAITING = 30


class Scheduler(beat.Scheduler):  # type: ignore[misc]
    _broker_is_down = False

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        try:
            queue = self.app.amqp.queues[entry.options["queue"]]
            if queue(producer.channel).queue_declare().message_count < MOST_WAITING:
                self.app.send_task(entry.task, producer=producer, retry=False, **entry.options)
        except (*self.connection.connection_errors, *self.connection.channel_errors) as error:
            if not self._broker_is_down:
                logger.warning("The schedule cannot reach the broker: %s", error)
            self._broker_is_down = True
            # Both are cached. The next turn makes them anew, and waits until the broker is back.
            self.connection.collect()
            del self.connection, self.producer
        else:
            self._broker_is_down = False
