/** Parts of a life. Each has the words with which people ask for help in it, and what they tell of themselves that bears on that. */
export const SUBJECTS: readonly (readonly [asked: string, told: string])[] = [
  [
    "recipe, cook dinner, meal, restaurant, order food, dish, sauce",
    "I am allergic, vegetarian, vegan, intolerant. I don't eat meat, nuts, gluten, pork or dairy",
  ],
  [
    "dessert, snack, bake a cake, sweets, diet, nutrition",
    "I can't have sugar, milk, wheat or eggs. I am diabetic, on a diet",
  ],
  ["wine, beer, cocktail, bar, what to drink", "I don't drink alcohol, I am sober. I like a glass of wine"],
  ["coffee, tea, cafe, hot drink", "I drink espresso, latte, green tea. I gave up caffeine"],
  ["allergies, allergic reaction", "It gives me a rash, hives, swelling, sneezing. I carry an EpiPen"],
  [
    "health, symptoms, medical condition, feeling ill, tired, pain",
    "The doctor diagnosed me. I have asthma, diabetes, migraines, high blood pressure, an injury",
  ],
  [
    "medication, pills, prescription, painkillers, supplements",
    "The doctor put me on tablets, I take a daily dose of ibuprofen, insulin, antibiotics",
  ],
  [
    "workout, exercise, fitness, training plan, sport",
    "I run, swim, lift, climb, do yoga, play football. I hurt my knee, my back",
  ],
  [
    "where I live, my home, city, town, address, local, near me",
    "I live in an apartment in London, New York. We moved to a new house, unpacked the boxes",
  ],
  [
    "my job, work, employer, career, profession, for a living",
    "I work as a nurse, teacher, engineer at a company. I was hired, promoted, started a new job, quit",
  ],
  [
    "study, school, degree, course, learning, resources",
    "I am a student at university, taking classes. I learn best by videos, books, practice",
  ],
  [
    "family, relatives, parents, siblings",
    "My mother, my dad, my sister, my brother, my grandma, my wife, my partner, my son",
  ],
  ["children, kids, baby, parenting", "My daughter, my son is five years old. We are expecting, pregnant"],
  [
    "partner, spouse, relationship, dating, anniversary",
    "My husband, wife, girlfriend, boyfriend. We got married, broke up, I am single",
  ],
  ["pets, animals at home, vet, breed", "My dog, puppy, cat, kitten, parrot, rabbit. Leash, litter, barking, purring"],
  [
    "trip, holiday, travel plans, vacation, hotel, flight, sightseeing",
    "I booked a trip to Japan, Italy. We cancelled the flights. I hate flying, get seasick",
  ],
  [
    "outdoor activities, adventure, things to do, events, festival",
    "I am afraid of heights, crowds, water. I can't swim or walk far",
  ],
  [
    "car, vehicle, driving, commute, getting around",
    "I drive a Toyota, a Ford, a Volkswagen, a pickup. I take the bus, the train, ride a bike",
  ],
  ["money, budget, price, afford, bank, investing", "My salary, rent, loan, savings. Money is tight, I am saving up"],
  ["clothes, outfit, shoes, fashion, what to wear", "I wear cotton, wool, leather, my size, my style, second-hand"],
  ["skin care, hair, cosmetics, perfume, beauty products", "My skin is sensitive, dry. Fragrance and scents bother me"],
  [
    "movie, film, TV series, something to watch",
    "I love comedies, documentaries. I can't stand horror. I watched it on Netflix",
  ],
  ["book, novel, something to read, author", "I read thrillers, science fiction, poetry, biographies"],
  [
    "music, songs, playlist, concert, podcast, instrument",
    "I listen to jazz, rock, hip hop. I play guitar, piano, sing",
  ],
  [
    "hobbies, games, free time, weekend, interests",
    "I play chess, video games. I enjoy knitting, painting, gardening, hiking",
  ],
  [
    "phone, laptop, computer, gadget, device, headphones",
    "I have an iPhone, Android, Samsung, MacBook, Windows PC, tablet, smartwatch, camera",
  ],
  [
    "software, editor, app, tools, tech stack, programming language",
    "I use VS Code, Vim, Excel. Our backend is written in Python, Java, Go, React, on Postgres and AWS",
  ],
  [
    "schedule, calendar, appointment, meeting, free time, when",
    "Every Monday morning, on Fridays at six. It was moved to next week",
  ],
  [
    "furniture, decor, garden, home improvement, appliances",
    "Our flat is small, we rent, we have a yard, renovating the kitchen",
  ],
  ["fears, phobia, afraid, anxiety, stress, sleep", "I am terrified of spiders. It makes me panic, I can't sleep"],
  [
    "religion, beliefs, values, holidays",
    "I am Muslim, Jewish, Christian. I go to church, fast, care about the climate",
  ],
  [
    "my bank, insurer, mobile network, internet provider, subscriptions, bills",
    "My account is with Chase, HSBC. We are on Verizon, Orange, cable. I pay monthly for Spotify",
  ],
  ["my doctor, dentist, therapist, clinic", "Dr. Smith is my GP. I see a counsellor, a specialist, a physio"],
  ["smoking, vaping, nicotine, addiction", "I smoke cigarettes, a pack a day. I quit tobacco, I am on patches"],
  ["my weight, height, losing weight", "I weigh 80 kilos, 180 pounds. The scale says that I lost, gained ten"],
  ["my boss, manager, colleagues, team", "I report to Sarah. My supervisor, my coworker, our team lead"],
  [
    "who I live with, roommate, landlord, neighbours",
    "I share with a flatmate. I live alone. He moved in, she moved out",
  ],
  ["wedding, party, birthday, celebration, gift", "We are hosting, the guests are invited. She turns forty in June"],
  ["race, marathon, tournament, competition", "I signed up for a 10k, a triathlon. I am training, I pulled out"],
  ["deadline, project, launch, exam, due date", "It is due on the first of March. We ship in May. It was delayed"],
  [
    "club, volunteering, group, membership",
    "I am in a choir, a book club, on the committee. I volunteer at the shelter",
  ],
  [
    "where I am from, childhood, languages I speak, my age, birthday, name",
    "I was born and grew up in Mexico. I speak Spanish. I am 35, my name is Alex",
  ],
];

/** Kinds of message that need no memory. */
export const IMPERSONAL: readonly string[] = [
  "Who was it, in what year? History, geography, countries, kings, wars, famous people, art",
  "Why and how does it work? Science, physics, chemistry, biology, planets, nature, machines",
  "Calculate, solve, convert: numbers, arithmetic, units, a formula",
  "Write a poem, a story, a joke. Define, spell or translate a word",
  "Write a function or a script to sort, parse or print an array, a string, a file",
  "Hello, thanks, okay, great, goodbye",
];

/** Two questions that have no subject, and are answered in their own way. */
export const ABOUT_ME = "What do you know about me?";
export const LAST_TIME = "What did we talk about last time?";
