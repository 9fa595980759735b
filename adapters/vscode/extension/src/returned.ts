/** Words that never reached the agent go back to where they can be sent again. */
import type * as vscode from "vscode";
import type { Actions } from "./actions";
import type { Exchanges } from "./exchange";
import { EDITOR, type Gateway } from "./gateway";
import type { Panels } from "./panels";
import type { Review } from "./review";
import { inBackground } from "./toasts";

export function registerReturns(
  gateway: Gateway,
  exchanges: Exchanges,
  actions: Actions,
  panels: Panels,
  review: Review,
): vscode.Disposable {
  return gateway.onMessage((message) => {
    const { card, cause, conversation } = message;
    if (!card.draft || !conversation.startsWith(EDITOR) || exchanges.follows(cause)) return;
    if (review.wasSentAs(cause)) inBackground(review.takeBack(message));
    else if (!panels.isVisible(conversation)) inBackground(actions.tell(message, { unasked: true }));
    else if (!card.draft.later) panels.offer(conversation, card.draft.text);
  });
}
