"""The templates, and the filters that they use. Everything is escaped, and no template marks anything safe."""

import jinja2

from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.changes import describe_rule
from schemagate_dagster.domain.wording import counted, visible
from schemagate_dagster.web import steps, wording


def environment() -> jinja2.Environment:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("schemagate_dagster.web"), autoescape=True)
    templates.filters |= {
        "ago": wording.ago,
        "counted": counted,
        "kind": wording.kind_of,
        "n": "{:,}".format,
        "on_site": steps.on_site,
        "person": person,
        "rule": describe_rule,
        "visible": visible,
    }
    templates.globals |= {"words": wording}
    return templates
