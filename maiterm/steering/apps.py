from django.apps import AppConfig


class SteeringConfig(AppConfig):
    name = "maiterm.steering"

    def ready(self) -> None:
        from maiterm.core.tab_controls import TAB_CONTROLS
        from maiterm.delivery import kinds
        from maiterm.steering import actions, controls

        kinds.register(actions.SAID)
        TAB_CONTROLS[:0] = [controls.SAY, controls.INTERRUPT, controls.RESTART]
