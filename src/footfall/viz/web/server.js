// Asking a served page's actions, which service/local.py answers.

const underWay = new Set();
let over = false;

/** Resolves to an action's answer, which has an `error` if it failed. After `hangUp` it never does. */
export function ask(action, request = {}) {
  if (over) return new Promise(() => {});
  const answer = post(action, request).finally(() => underWay.delete(answer));
  underWay.add(answer);
  return answer;
}

/** Ends the server, once it has answered what it was asked. */
export async function hangUp() {
  over = true;
  await Promise.all(underWay);
  await post("close", {});
}

async function post(action, request) {
  try {
    const response = await fetch(action, { method: "POST", body: JSON.stringify(request) });
    if (response.ok) return await response.json();
    return { error: response.status === 413 ? "that is too large" : `footfall answered ${response.statusText}` };
  } catch {
    return { error: "footfall is no longer running", gone: true };
  }
}

/** Asks one action again whenever its request changes. What changes meanwhile waits, and only the last is sent. */
export class Question {
  #wanted = null;
  #asked = null;
  pending = false;

  constructor(action, onAnswer) {
    Object.assign(this, { action, onAnswer });
  }

  /** `salt` stands for whatever else the answer depends on. A null request asks nothing, and its answer is null. */
  async update(request, salt) {
    this.#wanted = JSON.stringify([request, salt]);
    while (!this.pending && this.#asked !== this.#wanted) {
      const [sent] = JSON.parse((this.#asked = this.#wanted));
      this.pending = true;
      const answer = await (sent && ask(this.action, sent));
      this.pending = false;
      this.onAnswer(answer, sent);
    }
  }
}
