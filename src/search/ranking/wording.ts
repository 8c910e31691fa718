// What a query's wording shows of what it wants. The patterns are English unless they say otherwise.

import { tokenize } from "../index/tokenizer.ts";

/** Words that frame a question or a request, and are not expected in its answer. */
export const FRAME_TERMS: ReadonlySet<string> = new Set(tokenize(
  `according across aspects comprehensive conversations describe different discussions items kind likely list many
  mention much only order provide sessions summarize summary tell through throughout type topic including recap
  like love enjoy want need get give know think say please help suggest recommend good best idea option`,
));

/** Phrases that do the same, though their words may be a subject elsewhere: "walk me through", "in three sentences". */
export const FRAME_PHRASES = new RegExp(
  String.raw`\b(?:(?:walk|take|talk|run) (?:me|us) through|(?:bring|brought) up|so far|over time|based on|related to|` +
    String.raw`(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten) (?:item|point|bullet|sentence|paragraph)s?)\b`,
  "gi",
);

/** A message of nothing but these is small talk. */
const PLEASANTRY_TERMS: ReadonlySet<string> = new Set(tokenize(
  `hi hello hey hiya yo morning afternoon evening night bye goodbye later see cheers thanks thank thx ty ta lot much
  appreciate ok okay k yes yeah yep yup nope nah sure right alright fine good great cool nice perfect awesome lovely
  wow lol haha hmm oh ah got sounds makes sense works helps helpful please go continue again now well really dear mate
  never mind nevermind sorry welcome done agreed exactly interesting day today going
  hola gracias vale merci bonjour salut danke hallo ciao grazie obrigado obrigada olá привет спасибо 你好 谢谢 ありがとう`,
));

export function isSmallTalk(text: string): boolean {
  if (text.length > 80 || /\b(?:what|when|where|which|who|why|my|(?:do|did|am|was|have) i)\b/i.test(text)) return false;
  return tokenize(text).every((term) => PLEASANTRY_TERMS.has(term));
}

/** The verb of "Do I like opera?" is not what it asks about. */
export const YES_OR_NO = /^\W*(?:do|did|have) (?:i|we) (?:ever |still |really )?(\w+) \w/i;

export const LOOKS_BACK =
  /\b(?:did|was|were|have|has|had|said|told|happened|discussed|mentioned|last|past|summar\w+|recap)\b/i;

export const INTENTS = {
  answer: /\?|^\W*(?:wh(?:at|en|ere|ich|o|y)s?|how|did|do|does|is|are|am|was|were|has|have|can|could|would)\b/i,
  whether: /^\W*(?:do|did|have|am|are) (?:i|we)\b(?!.*\bany)/i,
  family: /\b(?:my|our|any) (?:\w+ )?(?:family|relatives|siblings|parents|kids|children)\b/i,
  time:
    /^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|date|day|time)\b|\bhow many (?:day|week|month|year)s\b/i,
  name: /\b(?:where|who|which|name|called)\b/i,
  list: /^\W*(?:what|which) (?:\w+ ){0,3}\w+s (?:has|have|does|do|did|are)\b|\bhow many\b|\bhas\b/i,
  summary: /\bsummar|\brecap|\boverview\b/i,
  assistant: new RegExp(
    String.raw`\b(?:did|didn['’]t|have|had) (?:you|the (?:assistant|agent|bot))\b|` +
      String.raw`\b(?:you|assistant)(?:['’]ve| have| had)? (?:\w+ly )?` +
      String.raw`(?:\w{2,}[^e\W]ed|said|told|gave|wrote|sent|made)\b|` +
      String.raw`\byour (?:\w+ )?(?:recommendation|suggestion|advice|answer|tip|explanation|idea)s?\b`,
    "i",
  ),
  /** A choice to be made for the user, on which their tastes and limits bear. */
  advice: new RegExp(
    String
      .raw`(?<!\bdid you )\b(?:recommend(?:ations?)?|suggest(?:ions?)?|ideas?|tips|advice|options|recipes?|help me|what are some|should (?:i|we)|` +
      String
        .raw`for (?:me|us)|(?:best|good) ways?|(?:plan|pick|find|make|book) (?:me|us|a|an|my|our)|looking (?:for|to)|` +
      String.raw`thinking (?:of|about)|(?:what|where|how) (?:can|could) (?:i|we))\b`,
    "i",
  ),
  /** About the one who asks, or what was said to them. "How do I sort a list?" is not. In a dozen languages. */
  self: new RegExp(
    String
      .raw`(?<![\p{L}])(?:my|mine|our|myself|(?<!how )(?:do|can) (?:i|we)|(?:did|am|are|was|were|have|had|will) (?:i|we)|` +
      String
        .raw`(?:i|we)(?:['’]ve| have)? (?:said|told|mentioned|discussed|talked|decided|agreed)|remind me|remember|where (?:i|we)|(?:near|call|reach|suits?) me|` +
      String
        .raw`ich|mi[rc]h?|moi|mein\p{L}*|je|j(?=['’])|mon|ma|mes|yo|mis?|tengo|soy|eu|meus?|minhas?|tenho|mi[oa]|miei|ho|ik|mijn|` +
      String.raw`jag|min|mitt|minu\p{L}*|mój|moj[ae]|benim|я|меня|мне|мо[йяеёи]\p{L}*)(?![\p{L}])|[我私僕]`,
    "iu",
  ),
  /** Put as one asks about the world, or sets a task. */
  general: new RegExp(
    String
      .raw`^\W*(?:(?:can|could) you |please )?(?:who|why|when (?:did|was)|how (?:do|does|did|is|are|many|much|far|long|tall)|` +
      String
        .raw`what(?:['’]?s| is| are| was| does| year)(?! (?:an? |some |the )?(?:good|best|nice))|is (?!there)|are|which|tell me|explain|define|describe|` +
      String.raw`write|draft|translate|convert|calculate|solve|compare|summari[sz]e|rewrite|list|name)\b`,
    "i",
  ),
  /** What held at another time, which a later change does not overtake. */
  past: /\b(?:did|was|were|used to|before|previous(?:ly)?|originally|at first|former(?:ly)?|old)\b(?<!how old)/i,
  former: /\b(?:used to|before|previous(?:ly)?|originally|at first|former(?:ly)?)\b/i,
  aboutMe: new RegExp(
    String.raw`\b(?:know|remember|recall|learn(?:ed|t)|tell me|told you|have|got|stored|saved)\b[^.?!]{0,24}` +
      String.raw`\b(?:about|of|on) (?:me|myself|the user|this user)\b(?! and\b)|\bwho am i\b(?! \w)|\bwho i am\b|` +
      String.raw`\bdescribe me\b|\bdo you (?:know|remember) me\b|\bmy profile\W*$|^\W*what do you remember\W*$`,
    "i",
  ),
  lastTime: new RegExp(
    String.raw`\blast time\b|\b(?:le(?:ft|ave)|stop(?:ped)?) off\b|\bwhere were we\b|\bcatch me up\b|` +
      String.raw`\b(?:last|previous|latest|recent) (?:conversation|chat|session|talk|discussion)\b|` +
      String
        .raw`\bwe (?:\w+ ){0,2}(?:talk|discuss|work|do|speak|chat)\w*(?: about| on)?(?: last| earlier| before)?\W*$`,
    "i",
  ),
};

/** All that a question about the last conversation says, unless it names a subject too. */
export const LAST_TIME_TERMS: ReadonlySet<string> = new Set(tokenize(
  `last time left leave stop off catch previous latest most recent conversation chat session talk discuss discussion work
  speak earlier before remind remember recap happen cover pick let continue go up hi hello hey again ok okay now ask
  together`,
));
