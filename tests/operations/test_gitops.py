"""Objects that Argo CD or Flux manages."""

import subprocess
from contextlib import suppress

import pytest

from lab.api import ApiError
from lab.manifests import resource
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Route, State

pytestmark = pytest.mark.lab

REPOSITORY = "https://git.example/apps"
GOOD, BAD = "a1" * 20, "b2" * 20


def custom(lab, namespace, group, kind, plural, name, **body):
    """The controllers do not run here, so their objects are written as they would write them."""
    version = {"name": "v1", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [version],
    }
    defined = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)
    with suppress(ApiError):
        lab.create("", defined)
        lab.wait(lambda: f"{plural}.{group}" in lab.kubectl("api-resources", "-o", "name"))
    item = resource(f"{group}/v1", kind, name, **body)
    lab.api.request("POST", f"/apis/{group}/v1/namespaces/{namespace}/{plural}", item)


def argo(lab, namespace, good=GOOD, bad=BAD, automated=None, **spec):
    spec = spec or {"source": {"repoURL": REPOSITORY, "path": "web"}}
    spec["syncPolicy"] = {"automated": {"selfHeal": True} if automated is None else automated}
    syncs = [{"revisions": ["1.0.0", one]} if "sources" in spec else {"revision": one} for one in (good, bad)]
    status = {"history": syncs}
    custom(lab, namespace, "argoproj.io", "Application", "applications", namespace, spec=spec, status=status)
    return {"annotations": {"argocd.argoproj.io/tracking-id": f"{namespace}:apps/Deployment:{namespace}/web"}}


def argo_with_a_chart(lab, namespace, good=GOOD, bad=BAD, path="web"):
    sources = [{"repoURL": "https://charts.example", "chart": "db"}, {"repoURL": REPOSITORY, "path": path}]
    return argo(lab, namespace, good, bad, sources=sources)


def flux(lab, namespace, good, bad):
    group, url = "kustomize.toolkit.fluxcd.io", {"url": REPOSITORY}
    custom(lab, namespace, "source.toolkit.fluxcd.io", "GitRepository", "gitrepositories", "apps", spec=url)
    spec = {"sourceRef": {"kind": "GitRepository", "name": "apps"}, "path": "./web/"}
    history = [{"metadata": {"revision": f"main@sha1:{commit}"}} for commit in (bad, good)]
    status = {"lastAppliedRevision": f"main@sha1:{bad}", "history": history}
    custom(lab, namespace, group, "Kustomization", "kustomizations", "shop", spec=spec, status=status)
    return {"labels": {f"{group}/name": "shop", f"{group}/namespace": namespace}}


def helm_release(lab, namespace, **spec):
    group = "helm.toolkit.fluxcd.io"
    custom(lab, namespace, group, "HelmRelease", "helmreleases", "shop", spec=spec)
    return {"labels": {f"{group}/name": "shop", f"{group}/namespace": namespace}}


def rolled_out(ana, metadata):
    ana.web()
    ana.lab.api.patch("deployments", "web", ana.namespace, {"metadata": metadata})
    ana.lab.set_container(ana.namespace, "web", args=["--new"])
    ana.lab.wait_ready(ana.namespace, "web")


@pytest.mark.parametrize("owner", [argo, argo_with_a_chart, flux])
def test_only_the_applications_own_folder_is_reverted_in_git_and_then_verified(ana, lab, tmp_path, owner):
    def shell(script):
        who = {f"GIT_{role}_{part}": "a" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        return subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=lab.env | who, text=True)

    shell("git init -q --bare origin; git clone -q origin work; mkdir work/web work/billing")
    commit = "git add .; git commit -qm change; git push -q; git rev-parse HEAD"
    good = shell(f"cd work; echo 1 > web/app; echo 1 > billing/app; {commit}").strip()
    shell(f"cd work; echo 2 > billing/app; {commit}")
    bad = shell(f"cd work; echo 2 > web/app; touch web/extra; {commit}").strip()
    rolled_out(ana, owner(lab, ana.namespace, good, bad))
    operation = ana.propose("rollback web")

    shell("\n".join(["cd work", *operation.review.commands]))

    assert shell("cd origin; git grep . HEAD").split() == ["HEAD:billing/app:2", "HEAD:web/app:1"]
    assert not (tmp_path / "work/web/extra").exists()
    with pytest.raises(Refused, match=f"manages it.*git.example/apps, web.*{bad} {good} -- web"):
        ana.approve(operation)
    lab.set_container(ana.namespace, "web", args=None)
    assert operation.review.route is Route.GIT and ana.act("verify", operation).state is State.SUCCEEDED
    assert lab.audit(ana.namespace, writes=True) == []


def test_there_is_no_revert_where_the_applications_folder_is_not_known(ana, lab):
    rolled_out(ana, argo_with_a_chart(lab, ana.namespace, path=""))
    review = ana.propose("rollback web").review
    assert (review.route, review.commands) == (Route.GIT, ()) and GOOD in review.advice[1]


@pytest.mark.parametrize(
    ("owner", "settings", "route"),
    [
        (argo, {"automated": {"prune": True}}, Route.SREAGENT),
        (argo, {"automated": {"selfHeal": True, "enabled": False}}, Route.SREAGENT),
        (helm_release, {"interval": "5m"}, Route.SREAGENT),
        (helm_release, {"driftDetection": {"mode": "enabled"}}, Route.GIT),
    ],
)
def test_only_a_controller_that_corrects_drift_stands_in_the_way(ana, lab, owner, settings, route):
    ana.web()
    lab.api.patch("deployments", "web", ana.namespace, {"metadata": owner(lab, ana.namespace, **settings)})
    operation = ana.propose("scale web replicas=2")
    assert operation.review.route is route
    assert any("next sync will undo this" in one for one in operation.objections) == (route is Route.SREAGENT)
