/** Sending one message, and following its conversation up to the last response. */
import { isLast } from "./cards";
import type { Gateway } from "./gateway";
import type { Message, NewMessage } from "./types";

export class Exchanges {
  private readonly causes = new Set<string>();

  constructor(private readonly gateway: Gateway) {}

  /** Whether something here waits for the responses to that message, and so shows them. */
  follows(cause: string): boolean {
    return this.causes.has(cause);
  }

  /** `watch` gets each earlier message in the conversation, and whether it responds to this one. */
  async run(
    conversation: string,
    message: Partial<NewMessage>,
    watch: (message: Message, isOurs: boolean) => void,
  ): Promise<Message> {
    // A response can overtake the reply that says what its cause is.
    const early: Message[] = [];
    let handle = (each: Message): unknown => early.push(each);
    const listening = this.gateway.onMessage((each) => each.conversation === conversation && handle(each));
    let cause = "";
    try {
      cause = await this.gateway.send(conversation, message);
      this.causes.add(cause);
      return await new Promise((resolve) => {
        handle = (each) => {
          if (each.cause === cause && isLast(each.card)) resolve(each);
          else watch(each, each.cause === cause);
        };
        early.forEach(handle);
      });
    } finally {
      listening.dispose();
      this.causes.delete(cause);
    }
  }
}
