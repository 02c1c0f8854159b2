/** Finds the letter that a response chooses in a multiple-choice question. */
import { lastBox, withoutStyle } from "./latex.ts";
import { statementsIn } from "./statements.ts";

const ONLY_A_LETTER = /^[\s*_"'`$([]*([A-Za-z])[\s*_"'`$)\].:]*$/;
/** `(B)`, `b)` and `b.` at the end of a line, or a capital that is no part of a word or a formula. */
const LEADING_LETTER =
  /^[$*]*(?:[([]\**([A-Za-z])\**[)\]]|([a-z])(?=\)|[.*]*(?:\n|$))|([A-Z])(?![\p{Lu}\p{Ll}\p{N}'’^_+]|[-.]\w| ?=))/u;
/** "A" and "I" before most words are the article and the pronoun. */
const ENGLISH_WORD = /^[AI] (?!(?:because|since|as|is|and|or|which|based|given|rather)\b)[a-z]/;
const SECOND_LETTER = /^[)*$]* ?(?:or|and|,|\/) ?\(?(?!I [a-z])[A-Z](?![\p{L}\p{N}'’]| is\b)/u;
/** A response that opens as an option does, with `B.`, `B)` or `(B)`, or with a letter on a line of its own. */
const OPTION_LINE = /^[ *]*\(?([A-Z])(?:[.):][ *]|[.)* ]*$)/gm;
/** "Option C is correct", "(C) is the best answer" and "I would choose C". */
const ENDORSEMENT =
  /(?<!\b(?:[Ii]f|whether|or|and|nor) (?:option )?\(?)\b([A-Z])[)*]{0,3} is the (?:correct|right|best) (?:answer|option|choice)\b|(?<!\b(?:[Ii]f|whether|or|and|nor) )\b(?:[Oo]ption|[Cc]hoice) [(*]{0,3}([A-Z])[)*]{0,3} is (?:correct|right)\b|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with) (?:option )?[(*]{0,3}([A-Z])\b(?! or\b)/g;
/** Words by which a response reasons its way from one stated answer to another. */
const RECONSIDERING =
  /\b(?:wait|actually|but|however|hmm|no|oops|sorry|mistake|error|wrong|incorrect|correction|instead|re-?(?:check|consider|calculat|evaluat)\w*|second thought|so|therefore|thus|hence)\b/i;

/** A capital, or undefined if the response chooses none. A letter that it only mentions is no choice. */
export function chosenLetter(response: string): string | undefined {
  const box = lastBox(response);
  const boxed = box && leadingLetter(withoutStyle(box));
  return (
    onlyLetter(response) ??
    boxed ??
    statedLetter(response) ??
    endorsedLetter(response) ??
    loneOption(response)
  );
}

export function onlyLetter(text: string): string | undefined {
  return ONLY_A_LETTER.exec(text)?.[1]!.toUpperCase();
}

function leadingLetter(text: string): string | undefined {
  const match = ENGLISH_WORD.test(text) ? null : LEADING_LETTER.exec(text);
  if (!match || SECOND_LETTER.test(text.slice(match[0].length))) return undefined;
  return (match[1] ?? match[2] ?? match[3])!.toUpperCase();
}

/**
 * The first stated answer stands, until the response reconsiders it or calls another final. Taking the last would
 * misread a model that runs on, and repeats the answers of its prompt's examples.
 */
function statedLetter(response: string): string | undefined {
  const statements = statementsIn(response, leadingLetter);
  return statements.findLast(
    ({ index, isFinal }, i) =>
      i === 0 || isFinal || RECONSIDERING.test(response.slice(statements[i - 1]!.index, index)),
  )?.answer;
}

/** Undefined if the response endorses more than one. */
function endorsedLetter(response: string): string | undefined {
  const [letter, another] = new Set(
    response.matchAll(ENDORSEMENT).map((match) => match[1] ?? match[2] ?? match[3]),
  );
  return another ? undefined : letter;
}

/** The only line that looks like an option, if it opens or ends the response. Several such lines discuss the options. */
function loneOption(response: string): string | undefined {
  const text = response.trim();
  const [line, another] = text.matchAll(OPTION_LINE).take(2);
  return line && !another && (line.index === 0 || !text.includes("\n", line.index)) ? line[1] : undefined;
}
