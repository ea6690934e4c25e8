/** A list that grows by each message that a destination receives, repeats included. */
export function recordSends({ notifier }) {
  const sent = [];
  const { sender } = notifier;
  notifier.sender = {
    async send(destination, alert, ...rest) {
      const result = await sender.send(destination, alert, ...rest);
      sent.push({ to: destination.type, id: alert.id });
      return result;
    },
  };
  return sent;
}
