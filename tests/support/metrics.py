"""Reads a service's metrics."""

from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import ok


def metric(api, name, **labels):
    families = text_string_to_metric_families(ok(api.get("/metrics")).text)
    samples = [sample for family in families for sample in family.samples]
    return sum(
        it.value for it in samples if it.name == name and labels.items() <= it.labels.items()
    )
