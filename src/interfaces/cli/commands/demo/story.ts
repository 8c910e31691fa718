// Invented. The questions share hardly a word with their answers, so finding them takes meaning.

export const USER = "ines";

export const CONVERSATIONS = [
  {
    id: "dinner",
    daysAgo: 41,
    said: "I'm allergic to sesame, so leave the tahini out of anything you suggest for dinner.",
    answered: "Understood. How about a lentil stew with lemon?",
  },
  {
    id: "puppy",
    daysAgo: 19,
    said: "We adopted a greyhound puppy on Saturday. We're calling him Biscuit.",
    answered: "Congratulations! Short walks are best for the first weeks.",
  },
  {
    id: "trip",
    daysAgo: 3,
    said: "I booked a flight to Kyoto for April, to see the cherry blossom with my sister.",
    answered: "Lovely. Hotels fill up early in that season.",
  },
];

export const QUESTIONS = ["Which food allergies do I have?", "What is my dog called?", "Where am I flying on holiday?"];

/** The conversation to erase, and a word that is in no other. */
export const FORGOTTEN = { id: "trip", word: "Kyoto" };
