/** Sending one message, and following its conversation up to the last response. */
import { isLast } from "./cards";
import type { Gateway } from "./gateway";
import type { Message, NewMessage } from "./types";

const MAX_REMEMBERED = 100;
/** For how long what comes in a conversation counts as following from the person's last message there. */
const LATELY = 10 * 60_000;

export class Exchanges {
  /** By cause, the latest last. */
  private readonly sent = new Map<string, { conversation: string; at: number; isFollowed: boolean }>();
  private readonly sending = new Set<Promise<string>>();

  constructor(private readonly gateway: Gateway) {}

  /** Whether something here waits for the responses to that message, and so shows them. */
  follows(cause: string): boolean {
    return this.sent.get(cause)?.isFollowed ?? false;
  }

  /** Where this window sent that message, if it did. A response can overtake the reply that says what its cause is. */
  async placeOf(cause: string): Promise<string | undefined> {
    await Promise.allSettled(this.sending);
    return this.sent.get(cause)?.conversation;
  }

  wroteLatelyIn(conversation: string): boolean {
    return [...this.sent.values()].some((each) => each.conversation === conversation && Date.now() - each.at < LATELY);
  }

  /** Gives its cause. */
  send(conversation: string, message: Partial<NewMessage>, isFollowed = false): Promise<string> {
    const sending = this.gateway.send(conversation, message).then((cause) => {
      const over = [...this.sent.keys()].filter((each) => !this.follows(each));
      for (const each of over.slice(0, -MAX_REMEMBERED)) this.sent.delete(each);
      this.sent.set(cause, { conversation, at: Date.now(), isFollowed });
      return cause;
    });
    this.sending.add(sending);
    return sending.finally(() => this.sending.delete(sending));
  }

  /** `watch` gets each earlier message in the conversation, and whether it responds to this one. */
  async run(
    conversation: string,
    message: Partial<NewMessage>,
    watch: (message: Message, isOurs: boolean) => void,
    onSent?: (cause: string) => void,
  ): Promise<Message> {
    const early: Message[] = [];
    let handle = (each: Message): unknown => early.push(each);
    const listening = this.gateway.onMessage((each) => each.conversation === conversation && handle(each));
    let cause = "";
    try {
      cause = await this.send(conversation, message, true);
      onSent?.(cause);
      return await new Promise((resolve) => {
        handle = (each) => {
          if (each.cause === cause && isLast(each.card)) resolve(each);
          else watch(each, each.cause === cause);
        };
        early.forEach(handle);
      });
    } finally {
      listening.dispose();
      if (cause) this.sent.set(cause, { conversation, at: Date.now(), isFollowed: false });
    }
  }
}
