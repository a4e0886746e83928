"""Looking at a real tab's stall."""

FROM_MAITERM = "From maiterm, not from the user."


def give_work(tab, title="Import the weights"):
    tab.mcp("createTasks", tasks=[{"title": title, "status": "active"}])


def cards(tab):
    return tab.installation.rows(f"decisions/?tab={tab.id}")


def card(tab, cause, seconds=60):
    def found():
        return next((each for each in cards(tab) if each["kind"] == "stall" and each["stall"]["cause"] == cause), None)

    return tab.wait_for(found, f"a stall by {cause}", seconds)


def press(tab, cause, name, **body):
    action = next(each for each in card(tab, cause)["actions"] if each["name"] == name)
    tab.installation.post(action["path"], **action["body"] | body)


def start_on_a_plan(setup):
    """Claude Code knows of usage limits only when signed in. Gemini's Pro model never stops asking."""
    if setup.cli.name == "claude":
        profile = setup.cli.home / ".profile"
        profile.write_text(profile.read_text().replace("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"))
        setup.environment["CLAUDE_CODE_OAUTH_TOKEN"] = setup.environment.pop("ANTHROPIC_API_KEY")
    if setup.cli.name == "gemini":
        setup.cli = type("Flash", (type(setup.cli),), {"arguments": ("--model", "gemini-2.5-flash")})(**vars(setup.cli))
    return setup.start()
