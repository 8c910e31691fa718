// An invented chat between two friends, with questions and the lines that answer them. No weight is fitted to it.

import { DAY, said, type TestServer } from "./server.ts";

const START = Date.UTC(2025, 2, 3, 18);

/** A session every twelve days. A line may end in a label, by which questions name it. */
const SESSIONS = [
  `Noor: Hey Pavel! How was your weekend?
  Pavel: Busy! I finally signed the lease on a workshop behind the old brewery. #lease
  Noor: No way, congratulations! What will you make there?
  Pavel: Mostly chairs, and the odd cabinet when someone asks nicely. #make
  Noor: I would love a workshop like that. You must be thrilled.
  Pavel: I am. What is new with you?
  Noor: I adopted a greyhound on Friday #dog
  Noor: her name is Biscuit #dogname
  Noor: she sleeps twenty hours a day lol
  Pavel: Ha, a dog after my own heart.`,
  `Pavel: How is the dog settling in?
  Noor: Fine, except that she is terrified of the vacuum cleaner. #fear
  Pavel: Poor thing. Did you ever hear back from the hospital?
  Noor: Yes! They offered me the night pharmacist post and I said yes. #job
  Pavel: Brilliant. Why nights, though?
  Noor: It pays a third more, and my days stay free for studying. #nights
  Pavel: Makes sense. I cut my thumb on the bandsaw yesterday, four stitches. #thumb
  Noor: Ouch! Please be careful with your hands, you need them for work.
  Pavel: Lesson learned.`,
  `Noor: Long time no talk. I went kayaking on the fjord with my cousin last week. #kayak
  Pavel: Sounds cold! Did you see anything?
  Noor: Two porpoises, right beside us. #porpoise
  Pavel: Amazing. I have been reading a lot instead.
  Noor: Anything good?
  Pavel: Middlemarch. Slow at first, but now I cannot put it down. #book
  Noor: I should read more books myself.
  Pavel: My sister Dana is visiting from Brno soon, so the reading will stop. #sister
  Noor: Say hello from me!`,
  `Pavel: Big news, I sold my first dining set to a hotel for 4,200 euros. #sale
  Noor: Pavel, that is wonderful! You deserve every sale.
  Pavel: Thanks! How are the night shifts?
  Noor: Tiring. I started bouldering on my days off to clear my head. #boulder
  Pavel: I could never climb, heights make me dizzy. #heights
  Noor: You get used to it. What do you do to unwind?
  Pavel: I bake sourdough, badly. #bake
  Noor: Bring me a loaf anyway.`,
  `Noor: I passed my Portuguese exam this morning! #exam
  Pavel: Parabéns! So what comes next?
  Noor: Three weeks walking the coast from Porto in September #trip
  Noor: my mum will look after Biscuit #sitter
  Pavel: Jealous. I never travel anywhere these days.
  Noor: You should! How is the workshop?
  Pavel: The roof leaked in the storm and ruined a stack of walnut boards. #leak
  Noor: Oh no, I hope the landlord pays for that.
  Pavel: He says he will. We shall see.`,
  `Pavel: I took on an apprentice, a lad called Emeka. #apprentice
  Noor: Look at you, a boss! Is he any good?
  Pavel: Patient and precise, better than I was at nineteen. #good
  Noor: I joined a choir, of all things. We rehearse on Tuesdays. #choir
  Pavel: I did not know you could sing.
  Noor: Neither did I. Also the doctor says I am lactose intolerant, so no more cheese. #lactose
  Pavel: A tragedy. I will bring the bread without butter.`,
];

export const QUESTIONS: [string, ...string[]][] = [
  ["Where is Pavel's workshop?", "lease"],
  ["What furniture does Pavel make?", "make"],
  ["What pet does Noor have?", "dog"],
  ["What is Noor's dog called?", "dogname"],
  ["What scares Biscuit?", "fear"],
  ["What is Noor's job?", "job"],
  ["Why did Noor choose to work nights?", "nights"],
  ["When did Pavel get injured?", "thumb"],
  ["What did Noor see while kayaking?", "porpoise"],
  ["Which novel has Pavel been reading?", "book"],
  ["Does Pavel have any siblings?", "sister"],
  ["How much did the hotel pay Pavel?", "sale"],
  ["What hobbies has Noor taken up?", "boulder", "choir", "kayak"],
  ["Would Pavel enjoy mountaineering?", "heights"],
  ["How does Pavel relax?", "bake"],
  ["What did Noor achieve on 20 April 2025?", "exam"],
  ["What travel plans does Noor have?", "trip"],
  ["Who will take care of Noor's dog?", "sitter"],
  ["What setback did Pavel have in April 2025?", "leak"],
  ["What does Pavel think of his apprentice?", "good"],
  ["What dietary restriction does Noor have?", "lactose"],
];

export async function rememberInventedChat(server: TestServer) {
  for (const [number, session] of SESSIONS.entries()) {
    const messages = session.split("\n").map((line, at) => {
      const [, name, text, label] = line.match(/^\s*(\w+): (.*?)(?: #(\w+))?$/)!;
      const identity = { sender_name: name, message_id: label ?? `${number}.${at}` };
      return said(name.toLowerCase(), text, START + number * 12 * DAY + at * 1000, identity);
    });
    await server.remember(`chat-${number}`, messages);
  }
}
