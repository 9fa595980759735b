"""Cloud runs: launched once, then polled."""

from contextlib import suppress

from adapters.oz import advice, follow_ups, outcome, wire
from adapters.oz.api import Api, moment
from adapters.oz.attempts import Attempt, AttemptStore, Options, RunBeforeFollowUp
from adapters.oz.backend import ActiveAttempt, Backend, failed
from adapters.oz.settings import OzSettings
from bindings.ids import derive_id
from bindings.sessions import Session
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.contracts.events import Connected, Idle, Planned, Spent
from gateway.toolkit.markdown import paragraphs
from gateway.toolkit.service import Rejected, UnexpectedShape
from gateway.toolkit.wording import dotted, duration

MARK = "patchbay"
"""The metadata key by which a launch whose reply was lost is found again."""
CLOCK_SKEW = 600
_NOT_YET, _ALREADY_ENDED = 409, 400
_HELD = "your message waits its turn at Warp"


def config_of(options: Options) -> wire.AgentConfig:
    return wire.AgentConfig(environment_id=options.environment or None, model_id=options.model or None)


async def read_conversation(api: Api, run: wire.Run) -> tuple[list[wire.Message], str]:
    """Its messages, or else a note on why Warp keeps them back."""
    try:
        return await api.messages(run.run_id), ""
    except Rejected as error:
        where = outcome.link("Open in Warp", run.session_link) or "Read it in Warp."
        return [], advice.then(f"The answer cannot be fetched. {error}", where)


class CloudBackend(Backend):
    def __init__(self, settings: OzSettings, api: Api, attempts: AttemptStore, host: Host) -> None:
        self._settings, self._api, self._attempts, self._host = settings, api, attempts, host

    async def prepare(self, attempt: Attempt, options: Options, text: str, *, is_first: bool) -> Attempt:
        if not (run_id := attempt.handle or options.run):
            if not is_first or options.confirmed != derive_id(text):
                raise Refused("There is no cloud run here to follow up. Launch one with `!oz cloud PROMPT`.")
            return attempt
        run = await self._api.run(run_id)
        messages, _ = await read_conversation(self._api, run)
        return attempt.but(handle=run_id, before=follow_ups.before_follow_up(run, messages))

    async def begin(self, attempt: Attempt, options: Options, text: str, session: Session) -> Attempt:
        if attempt.before:
            routed = await self._api.follow_up(attempt.handle, text)
            return attempt.but(before=attempt.before.but(outcome=routed))
        launch = wire.Launch(
            prompt=text,
            title=attempt.title,
            config=config_of(options),
            metadata={MARK: attempt.id},
            skill=options.skill or None,
        )
        try:
            return attempt.but(handle=await self._api.launch(launch))
        except UnexpectedShape as error:  # Warp said yes, in words that we cannot read
            raise Uncertain(str(error)) from error

    async def follow(self, work: ActiveAttempt) -> Snapshot:
        settings, shown = self._settings, ""
        notice = "A follow-up spends Warp credits" if work.attempt.before else ""  # a launch has asked first
        await work.rest(settings.poll_first - work.age)
        while True:
            is_last, pause = work.age >= settings.poll_for, 0.0
            try:
                seen = await self._poll(work)
                self._note_outage(work, "")
                if isinstance(seen, Snapshot):
                    return seen
                status = dotted(f"{work.attempt.name} in Warp's cloud: {seen}", notice)
                work.emit(Planned(work.attempt.session, 0, 0, status))
                if seen != shown:
                    shown = seen
                    await self._host.changed("oz")
            except Unavailable as error:
                self._note_outage(work, str(error))
                pause = error.retry_after
            except Refused as error:
                return self._give_up(work, str(error))
            if is_last:
                cause = (
                    advice.STILL_HELD if shown == _HELD else f"Oz has not finished in {duration(settings.poll_for)}."
                )
                return self._give_up(work, work.outage or cause)
            usual = outcome.pause_after(0 if work.stopping else work.age, settings.poll_first, settings.poll_longest)
            await work.rest(min(max(pause, usual), settings.poll_for - work.age))

    async def _poll(self, work: ActiveAttempt) -> Snapshot | str:
        """The ending, or else how it stands."""
        is_overdue = work.age >= self._settings.appear_within
        if not work.attempt.handle and not await self._find_launch(work):
            return self._give_up(work, "It is not among your runs.") if is_overdue else "checking that it was launched"
        run = await self._api.run(work.attempt.handle)
        if run.is_active and work.stopping:
            try:
                await self._api.cancel(run.run_id)
                run = await self._api.run(run.run_id)
            except Rejected as error:
                if error.response.status_code not in (_NOT_YET, _ALREADY_ENDED):
                    cause = advice.then(f"Warp did not cancel it. {error}", "It goes on, unwatched.")
                    return Snapshot(state="stopped", after_stop=cause)
        if not run.is_active:
            return await self._ending(work, run)
        attempt, before, work.ended_at = work.attempt, work.attempt.before, None
        work.emit(Spent(attempt.session, attempt.id, run.dollars - (before.dollars if before else 0)))
        if not attempt.has_begun:
            if before and follow_ups.is_behind_other_work(before):
                messages, _ = await read_conversation(self._api, run)
                if not follow_ups.is_heard(before, messages):
                    return f"{outcome.in_words(run.state)}, and yet to take up your message"
            work.attempt = await self._attempts.save(attempt.but(has_begun=True))
        return outcome.in_words(run.state)

    async def _ending(self, work: ActiveAttempt, run: wire.Run) -> Snapshot | str:
        messages, note = await read_conversation(self._api, run)
        before, reply = work.attempt.before, f"!reply {work.attempt.name}"
        if not before:
            return outcome.ending_of(run, outcome.answer_in(messages) or note, reply)
        ending = outcome.ending_of(run, follow_ups.answer_to(before, messages) or note, reply, before)
        if work.attempt.has_begun:
            return ending
        return self._if_its_own(work, before, run, None if note else messages, ending)

    def _if_its_own(
        self,
        work: ActiveAttempt,
        before: RunBeforeFollowUp,
        run: wire.Run,
        messages: list[wire.Message] | None,
        ending: Snapshot,
    ) -> Snapshot | str:
        """Until Warp takes up a follow-up, it shows the ending before it."""
        is_debugging = follow_ups.is_debugging(before, run)
        if is_debugging and run.status_message and run.status_message.debug_agent_active:
            work.ended_at = None
            cause = "Warp cannot cancel a run that has failed, so its debug agent goes on."
            return self._give_up(work, cause) if work.stopping else "looking into its failed set-up"
        work.ended_at = work.age if work.ended_at is None else work.ended_at
        is_overdue = work.age - work.ended_at >= self._settings.appear_within
        if follow_ups.is_its_ending(before, run, messages, is_overdue=is_overdue):
            answer = paragraphs(ending.answer, advice.STAYS_FAILED)
            return ending.but(state="answered", answer=answer, error="") if is_debugging else ending
        if before.outcome == wire.HELD:
            return self._give_up(work, advice.STILL_HELD) if work.stopping and is_overdue else _HELD
        if is_overdue:
            return failed(advice.unwatched(run.run_id, "Oz has not taken up your message, and it was not sent twice."))
        return "starting again for your message" if before.outcome == wire.HANDOFF else "passing on your message"

    async def _find_launch(self, work: ActiveAttempt) -> bool:
        # Not every account may filter by metadata.
        for run in await self._api.runs(created_after=moment(work.attempt.at - CLOCK_SKEW)):
            if (run.metadata or {}).get(MARK) == work.attempt.id:
                work.attempt = work.attempt.but(handle=run.run_id, delivery="sent")
                with suppress(Unavailable):  # it can be found again
                    await self._attempts.save(work.attempt)
                return True
        return False

    def _give_up(self, work: ActiveAttempt, cause: str) -> Snapshot:
        if work.attempt.handle:
            error = advice.unwatched(work.attempt.handle, advice.then(cause, "Patchbay has stopped watching."))
        else:
            error = advice.then(
                f"Oz never confirmed the launch. {cause}", "Check `!oz status` before you launch again."
            )
        return Snapshot(state="stopped", after_stop=error) if work.stopping else failed(error)

    def _note_outage(self, work: ActiveAttempt, cause: str) -> None:
        if cause != work.outage:
            work.outage = cause
            work.emit(Idle(work.attempt.session) if cause else Connected())
