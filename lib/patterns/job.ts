import { SuperstepError, type AgentResponse, type Conversation, type StateAccess } from '../index';

const keyOf = (messageId: string) => `job.${messageId}`;

/**
 * A pattern's progress on one input. A run that waits for a person takes new input, so several may
 * be open. Each is kept under the id of its input's last message, which every response to it holds.
 */
export class Job<Progress> {
  private constructor(
    private readonly state: StateAccess,
    private readonly key: string,
    readonly progress: Progress,
  ) {}

  static open<Progress>(state: StateAccess, input: Conversation, progress: Progress) {
    return new Job(state, keyOf(input.messages.at(-1)!.id), progress);
  }

  static of<Progress>(state: StateAccess, response: AgentResponse): Job<Progress> {
    for (const { id } of response.conversation.messages.reverse()) {
      const progress = state.get<Progress>(keyOf(id));
      if (progress !== undefined) return new Job(state, keyOf(id), progress);
    }
    throw new SuperstepError(
      'INVALID_INPUT',
      'it got a response to no open input. Do not send a message again while the run works on it.',
    );
  }

  save(changes: Partial<Progress> = {}): void {
    this.state.set(this.key, { ...this.progress, ...changes });
  }

  close(): void {
    this.state.delete(this.key);
  }
}
