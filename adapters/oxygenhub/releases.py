"""Releases, their trust reports, and making one."""

import asyncio
import re
from functools import partial

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, group, icon, listing
from adapters.oxygenhub.client import Repo
from adapters.oxygenhub.hubs import Hubs, choose, take_flag
from adapters.oxygenhub.proposals import change_line
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.operations import Change, one_step
from gateway.toolkit.service import route
from gateway.toolkit.wording import count, dotted, first_argument, nearest, unquote

LATEST = 10
_EARLY = re.compile(r"[\d._-](?:rc|alpha|beta|pre|preview|dev)(?![a-z])", re.IGNORECASE)


async def releases(hubs: Hubs, call: Call) -> Card:
    async def read(repo: Repo) -> list[Row]:
        found = await repo.all(wire.RELEASES)
        return group(repo.link, [_row(repo, each, each is _newest_full(found)) for each in found], LATEST)

    card = await listing(hubs.scope(call.text), read, "There are no releases yet.", "Check one with `!hub trust TAG`")
    return card.but(actions=(Action(label="New release…", command=f"hub release {call.text}".strip()),))


async def trust(hubs: Hubs, call: Call) -> Card:
    repos, text = hubs.leading(call.text)
    repo, tag = choose(call, repos), unquote(text)
    if not tag:
        if not (newest := (await repo.get(wire.RELEASES)).items):
            raise Refused(f"{repo.link} has no releases yet. Make one with `!hub release`.")
        tag = newest[0].tag
    report = await repo.get(wire.TRUST, tag)
    signature = dotted(
        f"Tag signature: {plain(report.signature)}", f"by {plain(report.signer)}" if report.signer else ""
    )
    verdicts = [Row(text=f"{plain(v.name)}: {plain(v.verdict)}", state=icon(v.verdict)) for v in report.audit]
    return Card(
        text=f"**Trust report for {code(tag)}** in {repo.link}\n\n{signature}",
        rows=(
            *group("Changes since the release before", [_author_row(author) for author in report.authors]),
            *group("Builds", [_build_row(build) for build in report.builds]),
            *group("Audit", verdicts),
        ),
    )


async def release(hubs: Hubs, call: Call) -> Card | Change:
    flag, text = take_flag(call.text, "pre", "prerelease", "pre-release", "full")
    repos, text = hubs.leading(text)
    repo, (typed, title) = choose(call, repos), first_argument(text)
    tags, released = await asyncio.gather(repo.all(wire.TAGS), repo.all(wire.RELEASES))
    taken = {each.tag for each in released}
    free = [tag for tag in tags if tag.name not in taken]
    if not typed:
        return _choice_of(repo, free)
    matches = [tag for tag in tags if tag.name.lower().removeprefix("v") == typed.lower().removeprefix("v")]
    if not (tag := min(matches, key=lambda tag: tag.name != typed, default=None)):
        guess = nearest(typed, [tag.name for tag in free])
        advice = f"Did you mean {code(guess)}?" if guess else "Push it with `oxy` first."
        raise Refused(f"{repo.link} has no tag {code(typed, 80)}. {advice}")
    if tag.name in taken:
        raise Refused(f"{code(tag.name)} is released already. See `!hub releases`.")

    before = _newest_full(released)
    changes = await repo.all(wire.CHANGES, tag=tag.name, since=before and before.tag)
    notes = [f"- {change_line(change)}" for change in changes]
    title = unquote(title) or tag.message.strip().partition("\n")[0] or tag.name
    is_early = flag != "full" if flag else bool(_EARLY.search(tag.name))
    kind = "pre-release" if is_early else "release"
    step = partial(repo.send, wire.NEW_RELEASE, tag=tag.name, title=title, notes="\n".join(notes), prerelease=is_early)
    link = f"[{plain(title)}]({_url(repo, tag.name)})"
    done = Card(text=f"🚀 Published the {kind} {link}.", footer="Add assets or edit the notes on the hub")
    question = f"Publish {code(tag.name)} of {repo.link} as the {kind} **{plain(title)}**?"
    extent = f"Its notes list {count(len(notes), 'change')}{f' since {code(before.tag)}' if before else ''}."
    return one_step(paragraphs(question, extent, "\n".join(notes[:LATEST])), step, done, grave=True)


def _newest_full(found: list[wire.Release]) -> wire.Release | None:
    return next((each for each in found if not each.prerelease), None)


def _url(repo: Repo, tag: str) -> str:
    return repo.url + route("/releases/{}", tag)


def _choice_of(repo: Repo, tags: list[wire.Tag]) -> Card:
    if not tags:
        return Card(text=f"{repo.link} has no tag without a release. Push one with `oxy` first.")
    rows = [
        Row(
            text=dotted(code(tag.name), plain(tag.message, 100)),
            actions=(Action(label=f"Release {tag.name}…", command=f"hub release {repo.key} {tag.name}"),),
        )
        for tag in tags
    ]
    return Card(text="These tags have no release yet:", rows=capped(rows, LATEST), footer="Use `!hub release TAG`")


def _row(repo: Repo, shown: wire.Release, is_latest: bool) -> Row:
    def asset_row(asset: wire.Asset) -> Row:
        url = repo.hub.own(asset.url)
        size = "" if asset.size is None else f"{-(-asset.size // 1024):,} KiB"
        downloads = "" if asset.downloads is None else count(asset.downloads, "download")
        return Row(text=dotted(f"[{plain(asset.name)}]({url})" if url else plain(asset.name), size, downloads))

    mark = "latest" if is_latest else "pre-release" if shown.prerelease else ""
    name = f"[{plain(shown.title or shown.tag, 100)}]({_url(repo, shown.tag)})"
    return Row(
        text=dotted(name, code(shown.tag), mark, shown.at.date().isoformat()),
        rows=capped([asset_row(asset) for asset in (*shown.assets, *shown.archives)], LATEST),
        actions=(Action(label=f"Trust {shown.tag}", command=f"hub trust {repo.key} {shown.tag}"),),
    )


def _author_row(author: wire.Author) -> Row:
    tally = ", ".join(f"{number} {kind}" for kind, number in author.model_dump(exclude={"login"}).items() if number)
    is_bad = author.revoked or author.invalid
    return Row(
        text=f"{plain(author.login)}: {tally}", state="failed" if is_bad else "warning" if author.unsigned else "done"
    )


def _build_row(build: wire.Build) -> Row:
    if not build.run:
        return Row(text=f"{code(build.asset)}: no attested build", state="warning")
    source = "from the tagged state" if build.built_tagged_state else "**not** from the tagged state"
    text = f"{code(build.asset)}: built by run {plain(build.run)}, {source}"
    return Row(text=text, state="done" if build.built_tagged_state else "failed")
