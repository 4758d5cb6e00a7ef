# Names that a user might give to a role after the kind of thing that fills it, and nouns of each kind.
nouns:
  vehicle, transport: car truck bus van train taxi motorcycle bike bicycle lorry ambulance tractor automobile suv jeep tram cab
  aircraft, vehicle: plane airplane aircraft jet helicopter airliner drone bomber spacecraft shuttle
  vessel, ship, vehicle: ship boat ferry vessel tanker submarine yacht barge warship fleet canoe
  weapon, arms: gun rifle pistol knife sword bomb missile rocket grenade weapon explosive bullet artillery firearm mortar
  tool, equipment, instrument: tool hammer machine equipment drill pump microscope telescope needle rope engine sensor instrument
  device, hardware, equipment: phone computer laptop camera device tablet printer router chip server radio console processor smartphone battery
  software, application, technology: software app application browser code algorithm database platform interface version script technology
  website, online service, platform: website blog forum page internet portal web wikipedia facebook twitter youtube
  data, information: data datum information record detail file statistic figure password knowledge fact content evidence
  document, publication, text: report letter document paper memo article book draft form newspaper magazine journal copy novel essay spreadsheet resume
  message, communication: message email e-mail mail note reply response call notice warning signal invitation
  statement, remark: statement comment speech remark announcement claim allegation accusation testimony apology quote
  agreement, contract, deal: agreement contract deal treaty accord pact settlement lease ceasefire transaction truce
  law, regulation, rule: law bill legislation regulation rule act amendment constitution ban statute resolution policy restriction code sanction
  plan, proposal, initiative: plan proposal project strategy scheme initiative program programme campaign idea reform mission
  decision, ruling: decision ruling verdict judgment order choice conclusion
  crime, offence: murder theft fraud robbery assault rape crime corruption abuse offence offense bribery terrorism violation kidnapping
  penalty, punishment: fine sentence penalty punishment imprisonment suspension
  illness, disease, medical condition: cancer disease illness flu infection diabetes malaria fever disorder syndrome asthma epidemic depression pneumonia
  symptom, injury: pain injury wound symptom headache cough burn bruise bleeding fracture
  medicine, treatment, drug: drug medicine medication vaccine antibiotic pill therapy treatment surgery aspirin insulin dose
  body part, organ: hand head arm leg eye heart brain face foot skin tooth hair lung liver neck finger bone mouth muscle chest ear blood
  organism, life form: bacteria bacterium virus species organism cell fungus parasite microbe
  animal, creature: dog cat horse bird fish cow animal pet rat snake sheep pig chicken insect whale rabbit puppy kitten cattle mouse
  plant, crop, vegetation: tree flower crop grass wheat corn rice seed forest leaf cotton
  food, dish: food pizza bread meat cake meal sandwich fruit cheese salad soup burger dinner lunch breakfast egg vegetable steak sushi
  drink, beverage: beer wine coffee tea milk drink juice
  fuel, energy source, commodity: oil gas coal fuel petrol gasoline electricity energy diesel uranium
  material, raw material, resource: steel iron gold wood copper plastic metal stone glass concrete silver timber mineral rock sand
  substance, chemical: water acid oxygen carbon chemical hydrogen salt protein molecule liquid compound substance ion nitrogen enzyme toxin
  clothing, garment: shirt dress coat shoe clothes clothing hat uniform jacket suit
  goods, product, merchandise: product good goods merchandise supply furniture toy cargo shipment package gift ticket
  money, funds, payment: money cash fund funding payment dollar fee salary wage loan grant donation bonus compensation budget deposit debt tax
  asset, holding, property: share stock stake bond asset property estate land portfolio equity
  metric, measure, indicator: price rate cost level value volume temperature speed score size pressure index ratio percentage weight
  financial figure, metric, result: profit revenue sale income earning loss deficit margin growth demand output
  building, structure, facility: building house hospital church tower hotel factory plant stadium temple mosque prison warehouse palace castle facility station
  home, residence, accommodation: home apartment room flat cabin residence
  infrastructure, route: road bridge highway railway pipeline tunnel dam airport port street canal route network grid
  business, venue, establishment: restaurant shop store bar cafe salon club mall theatre theater dealership
  settlement, community: city town village capital suburb neighborhood neighbourhood district community
  territory, region, area: region province territory area zone island county border coast colony
  body of water, waterway: river lake sea ocean bay stream
  celestial body, space object: planet star moon sun comet galaxy asteroid satellite earth
  company, firm, business: company firm corporation business manufacturer airline bank retailer startup subsidiary publisher
  authority, public body, agency: government ministry agency council department authority administration commission parliament committee regulator senate congress
  court, tribunal: court tribunal jury
  school, institution: school university college institute academy museum library
  organization, group: organization organisation group association union charity party movement coalition society foundation
  team, side: team squad crew band
  armed force, military unit: army troop soldier force navy military militia regiment battalion
  law enforcement, authority: police sheriff detective investigator prosecutor policeman
  official, office holder, leader: president minister governor mayor senator official king queen leader ambassador secretary chairman emperor politician
  employee, staff, personnel: worker employee staff engineer manager technician mechanic waiter driver pilot personnel
  customer, client, consumer: customer client consumer guest shopper passenger user tourist visitor subscriber
  expert, researcher, specialist: scientist researcher expert analyst professor scholar historian economist
  medical professional, care provider: doctor nurse dentist surgeon vet physician
  artist, creator, performer: artist singer actor writer author musician composer painter poet
  athlete, competitor: player athlete runner champion swimmer striker
  relative, family member: mother father son daughter wife husband brother sister parent family uncle mom dad cousin
  population, people affected: resident citizen civilian population villager refugee inhabitant voter immigrant student
  position, job title: job position post role title office seat career
  award, honour: award prize medal trophy honor honour degree
  competition, contest: game match race tournament championship election contest competition final
  gathering, occasion: meeting conference summit ceremony festival wedding concert session hearing rally
  conflict, hostilities: war battle conflict fight dispute clash invasion revolution riot
  disaster, hazard: earthquake flood storm hurricane fire tsunami drought explosion crash accident disaster eruption cyclone
  weather, conditions: rain snow wind weather heat ice fog
  creative work, title: film movie song album show painting poem series music episode story
  image, media: photo picture image video photograph map footage recording
  study, investigation: study research survey investigation experiment test analysis inquiry poll review
  method, technique, procedure: method technique process procedure approach practice tactic mechanism
  problem, fault, defect: problem error failure mistake defect fault issue difficulty shortage delay
  risk, danger: risk threat danger hazard
  damage, harm: damage harm destruction casualty
  ability, skill: ability skill capacity experience talent
  right, permission: right permission access license licence approval permit freedom visa patent
  service, assistance: service help support aid assistance advice care training protection
  feeling, emotion: fear anger concern hope love joy anxiety sympathy
  belief, view: belief view opinion theory religion faith
  sector, industry, field: industry sector market economy agriculture tourism science education
  component, part: component part piece element wheel door window wall roof screen
  request, application: request question petition appeal complaint lawsuit offer bid
# By spaCy's entity type.
entities:
  PERSON: [person, individual]
  ORG: [organization, institution]
  NORP: [nationality, group]
  FAC: [facility, site]
  LOC: [region, area]
  PRODUCT: [product, model]
  EVENT: [occasion]
  WORK_OF_ART: [title, work]
  LAW: [law]
  LANGUAGE: [language]
  MONEY: [sum, amount of money, value, total cost]
  PERCENT: [percentage, share, rate]
  QUANTITY: [quantity, measurement]
