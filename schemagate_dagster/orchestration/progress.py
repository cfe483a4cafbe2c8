"""How far a delivery has come by the audit log, in Dagster's terms. Runs and sensors both report from here."""

from dataclasses import dataclass, field
from functools import cached_property

import dagster as dg

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState
from schemagate_dagster.orchestration import markdown, metadata
from schemagate_dagster.orchestration.catalog import Asset, FeedNode, digest, partition_key
from schemagate_dagster.orchestration.metadata import Metadata
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view
from schemagate_dagster.pipeline.views.specs import SpecView, spec_view

CHECKS = {Asset.DRIFT_REPORT: "not_held", Asset.APPROVAL_CHECK: "approved"}
"""Those that have a result for each delivery."""
REASON_TAG = "schemagate/reason"
"""On an observation of `published`: a digest of why nothing loaded."""


@dataclass(frozen=True)
class FeedProgress:
    """What the reports of a feed's deliveries share. Its views quote no cell, since a purge cannot reach Dagster."""

    project: Project
    node: FeedNode
    state: FeedState
    _spec_views: dict[int, SpecView] = field(default_factory=dict)

    def spec_view(self, number: int) -> SpecView:
        if number not in self._spec_views:
            with self.project.masking_all():
                self._spec_views[number] = spec_view(self.project, self.state, number)
        return self._spec_views[number]

    def delivery_view(self, number: int) -> DeliveryView:
        with self.project.masking_all():
            return delivery_view(self.project, self.state, number)


@dataclass(frozen=True)
class DeliveryProgress:
    feed: FeedProgress
    delivery: Delivery

    @cached_property
    def partition(self) -> str:
        return partition_key(self.delivery)

    @cached_property
    def spec(self) -> SpecState | None:
        """The one that the delivery goes by, or else waits for."""
        state = self.feed.state
        verdict = state.verdict(self.delivery)
        if verdict and verdict.typed:
            return state.specs[verdict.spec]
        is_yet_to_be_judged = state.active and not verdict
        if not self.delivery.staged or is_yet_to_be_judged:
            return None
        own = [spec for spec in state.specs.values() if spec.proposed.delivery == self.delivery.number]
        candidates = [spec for spec in own if spec.is_open] or state.open_specs() or own
        return candidates[-1] if candidates else None

    def versions(self) -> dict[Asset, str]:
        """For each asset that the delivery has reached: a digest that changes with what its metadata would say."""
        state, delivery, spec = self.feed.state, self.delivery, self.spec
        verdict = state.hold(delivery) or state.verdict(delivery)
        can_be_judged = delivery.staged and state.active
        facts: dict[Asset, object] = {}
        if delivery.stagings:
            facts[Asset.RAW] = delivery.content_hash, delivery.staged and delivery.staged.staged
        if delivery.staged:
            facts[Asset.PROFILE] = delivery.staged.profile
        if verdict or (delivery.stagings and not can_be_judged):
            facts[Asset.DRIFT_REPORT] = verdict and verdict.report, self._is_held
        if spec and self._is_example and not spec.was_active:
            facts[Asset.PROPOSED_SPEC] = spec.number, spec.digest, spec.status.value, len(spec.approvers)
        elif spec:
            facts[Asset.PROPOSED_SPEC] = spec.number
        if spec and (delivery.loads or self._is_approved):
            facts[Asset.APPROVAL_CHECK] = spec.number, spec.digest
        if delivery.loads:
            facts[Asset.PUBLISHED] = delivery.loads, delivery.retracted, bool(delivery.purged)
            if correction := delivery.corrections.in_force:
                facts[Asset.PUBLISHED] = facts[Asset.PUBLISHED], correction
        return {asset: digest(fact) for asset, fact in facts.items()}

    def metadata(self, asset: Asset) -> Metadata:
        shows_spec = asset in (Asset.PROPOSED_SPEC, Asset.APPROVAL_CHECK)
        has_samples_on_spec = asset is Asset.PROFILE and self._is_example
        return self._about(link_to_spec=shows_spec or has_samples_on_spec) | self._details(asset)

    def check(self, asset: Asset) -> dg.AssetCheckResult:
        """Only a warning, because waiting for a person is no failure. The gate itself runs inside `published`."""
        if asset is Asset.DRIFT_REPORT:
            passed, summary = not self._is_held, self._view.summary
            details = self._about() | metadata.drift(self._view)
        elif self.spec and self._is_approved:
            passed, summary = True, f"Spec {self.spec.number} is approved by {metadata.approvers(self.spec)}."
            details = self._about(link_to_spec=True)
        else:
            passed, summary, details = False, self._reason, self._next_steps
        return dg.AssetCheckResult(
            asset_key=self.feed.node.key(asset),
            check_name=CHECKS[asset],
            passed=passed,
            severity=dg.AssetCheckSeverity.WARN,
            description=markdown.text(summary),
            metadata=details,
        )

    def nothing_loaded(self) -> dg.AssetObservation:
        """What `published` shows in place of a materialization."""
        return dg.AssetObservation(
            self.feed.node.key(Asset.PUBLISHED),
            description=self._nothing_loaded,
            partition=self.partition,
            metadata={"status": self._nothing_loaded} | self._next_steps,
            tags={REASON_TAG: self.reason_version},
        )

    def warning(self) -> str:
        """The same, for a run's log."""
        link = self._next_steps[metadata.LINK]
        place = [f"See {link.url}"] if isinstance(link, dg.UrlMetadataValue) else []
        steps = [suggestion.line() for suggestion in (self._awaited or self._view).suggestions]
        return "\n".join([self._nothing_loaded, *place, *steps])

    @property
    def reason_version(self) -> str:
        state, delivery, spec = self.feed.state, self.delivery, self.spec
        verdict = state.verdict(delivery)
        spec_facts = spec and (spec.number, spec.status.value)
        return digest(state.status(delivery).value, verdict and verdict.report, bool(delivery.failure), spec_facts)

    def _details(self, asset: Asset) -> Metadata:
        project, spec = self.feed.project, self.spec
        match asset:
            case Asset.RAW:
                return metadata.raw(project, self.delivery, self._profile)
            case Asset.PROFILE if self._profile:
                return metadata.profile(self._profile)
            case Asset.DRIFT_REPORT:
                return metadata.drift(self._view)
            case Asset.PROPOSED_SPEC if spec:
                return metadata.proposals(self.feed.spec_view(spec.number))
            case Asset.APPROVAL_CHECK if spec:
                return metadata.approval(self.delivery, spec)
            case Asset.PUBLISHED if spec:
                lineage = metadata.column_lineage(project.spec(spec), self.feed.node.key(Asset.RAW))
                return metadata.published(self._view, spec) | lineage
        return {}

    def _about(self, link_to_spec: bool = False) -> Metadata:
        page = f"specs/{self.spec.number}" if link_to_spec and self.spec else f"deliveries/{self.delivery.number}"
        about = {"delivery": str(self.delivery.number), "file": self.delivery.file}
        return {**about, **metadata.link(self.feed.node.site_url, page)}

    @property
    def _nothing_loaded(self) -> str:
        return f"Nothing loaded. {self._reason}"

    @property
    def _reason(self) -> str:
        """Why it has not passed the gate."""
        sentences = [self._view.summary]
        sentences += [finding.summary for finding in self._view.findings[:1] if finding.severity.holds]
        if self.spec and not self.delivery.dismissed and (self._awaited or not approval.is_approved(self.spec)):
            sentences.append(self.feed.spec_view(self.spec.number).summary)
        return " ".join(sentences)

    @property
    def _next_steps(self) -> Metadata:
        """The page and the commands with which a person can take it further."""
        suggestions = (self._awaited or self._view).suggestions
        return self._about(link_to_spec=bool(self._awaited)) | metadata.next_commands(suggestions)

    @property
    def _awaited(self) -> SpecView | None:
        if self.spec and self.spec.is_open and not self.delivery.dismissed:
            return self.feed.spec_view(self.spec.number)
        return None

    @cached_property
    def _view(self) -> DeliveryView:
        return self.feed.delivery_view(self.delivery.number)

    @cached_property
    def _profile(self) -> Profile | None:
        with self.feed.project.masking_all():
            return staging.shown(self.feed.project, self.feed.state, self.delivery)

    @property
    def _is_example(self) -> bool:
        """Its spec was proposed from it."""
        return self.spec is not None and self.spec.proposed.delivery == self.delivery.number

    @property
    def _is_approved(self) -> bool:
        """It is cleared to load, or has loaded, under a spec whose approval still counts."""
        is_cleared = bool(self.delivery.loads) or self.feed.state.status(self.delivery) is DeliveryStatus.CLEARED
        return is_cleared and self.spec is not None and approval.is_approved(self.spec)

    @property
    def _is_held(self) -> bool:
        state = self.feed.state
        return bool(state.hold(self.delivery)) or state.status(self.delivery) is DeliveryStatus.UNREADABLE
