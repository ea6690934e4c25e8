// HTML in which every interpolated string is text, so that no part of the page can forget to escape.
import { printable } from '../util/printable.js';

class Markup {
  constructor(readonly html: string) {}
}
export type { Markup };

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function toHtml(content: Content): string {
  if (content instanceof Markup) return content.html;
  if (content === false || content === null || content === undefined) return '';
  if (typeof content === 'object') return content.map(toHtml).join('');
  return printable(String(content)).replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);
}

/** Attribute values must stand in double quotes. */
export function markup(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + toHtml(contents[index])).join(''));
}

/** A link if `url` is a web address; otherwise it is a command, or something that must not be clicked. */
export function linkOrCode(url: string, label: string): Markup {
  return /^https?:\/\//i.test(url)
    ? markup`<a href="${url}" rel="noreferrer">${label}</a>`
    : markup`<code>${url}</code>`;
}

/** Prose in which backticks mark commands and names. */
export function prose(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? markup`<code>${part}</code>` : part));
}

export function section(id: string, title: string, body: Content): Markup {
  return markup`<section id="${id}"><h2>${title}</h2>${body}</section>`;
}
