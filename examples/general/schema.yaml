# The bundled model's schema: the types of WikiEvents, then everyday types that it reads by name and description.
ArtifactExistence.DamageDestroyDisableDismantle.Damage:
  description: something is damaged but not destroyed
  roles:
    Artifact: the object or structure
    Instrument:
    Place:
    Damager:
    Time:
ArtifactExistence.DamageDestroyDisableDismantle.Destroy:
  description: something is completely destroyed
  roles:
    Artifact: the object or structure
    Destroyer:
    Instrument:
    Place:
    Time:
ArtifactExistence.DamageDestroyDisableDismantle.DisableDefuse:
  description: a device is defused or put out of action
  roles:
    Artifact: the object or structure
    Disabler:
    Instrument:
    Place:
    Time:
ArtifactExistence.DamageDestroyDisableDismantle.Dismantle:
  description: something is taken apart
  roles:
    Artifact: the object or structure
    Components: its parts or materials
    Place:
    Dismantler:
    Instrument:
    Time:
ArtifactExistence.DamageDestroyDisableDismantle.Unspecified:
  description: property is harmed in some unstated way
  roles:
    Artifact: the object or structure
    DamagerDestroyer: who does the harm
    Instrument:
    Place:
    Time:
ArtifactExistence.ManufactureAssemble.Unspecified:
  description: someone makes, builds or assembles something
  roles:
    Artifact: the object or structure
    Components: its parts or materials
    ManufacturerAssembler: who makes it
    Place:
    Time:
Cognitive.IdentifyCategorize.Unspecified:
  description: someone identifies a person or thing
  roles:
    IdentifiedObject: who or what is identified
    Identifier: who identifies it
    IdentifiedRole: what it is identified as
    Place:
    Time:
Cognitive.Inspection.SensoryObserve:
  description: someone sees, watches or inspects something
  roles:
    ObservedEntity:
    Observer:
    Place:
    Instrument:
    Time:
Cognitive.Research.Unspecified:
  description: someone studies or researches a subject
  roles:
    Subject: what is studied
    Researcher:
    Place:
    Time:
Cognitive.TeachingTrainingLearning.Unspecified:
  description: someone teaches, trains or learns
  roles:
    Learner:
    TeacherTrainer:
    Place:
    Time:
Conflict.Attack.DetonateExplode:
  description: a bomb or other explosive goes off
  roles:
    Place:
    ExplosiveDevice:
    Target:
    Attacker:
    Instrument:
    Time:
Conflict.Attack.Unspecified:
  description: a violent attack, shooting or assault
  roles:
    Target:
    Attacker:
    Place:
    Instrument: the weapon used
    Time:
Conflict.Defeat.Unspecified:
  description: one side beats another in a conflict or contest
  roles:
    Victor:
    Defeated:
    Place:
    Time:
Conflict.Demonstrate.DemonstrateWithViolence:
  description: a protest turns violent, or people riot
  roles:
    Demonstrator:
    Place:
    Time:
Conflict.Demonstrate.Unspecified:
  description: people protest, march or rally
  roles:
    Demonstrator:
    Target:
    Topic:
    Place:
    Time:
Contact.Contact.Broadcast:
  description: someone announces or states something, one way
  roles:
    Communicator:
    Topic:
    Recipient:
    Place:
    Instrument: the medium used
    Time:
Contact.Contact.Correspondence:
  description: people communicate remotely, by phone or in writing
  roles:
    Participant:
    Topic:
    Place:
    Time:
Contact.Contact.Meet:
  description: people meet face to face
  roles:
    Participant:
    Topic:
    Place:
    Time:
Contact.Contact.Unspecified:
  description: people talk with each other, by unstated means
  roles:
    Participant:
    Topic:
    Place:
    Time:
Contact.RequestCommand.Broadcast:
  description: someone publicly calls for or orders an action
  roles:
    Communicator:
    Recipient:
    Place:
    Time:
Contact.RequestCommand.Meet:
  description: someone asks or orders another face to face
  roles:
    Recipient:
    Communicator:
    Place:
    Time:
Contact.RequestCommand.Unspecified:
  description: someone asks or orders another, by unstated means
  roles:
    Recipient:
    Communicator:
    Place:
    Time:
Contact.ThreatenCoerce.Broadcast:
  description: someone makes a threat in public
  roles:
    Communicator:
    Recipient:
    Place:
    Time:
Contact.ThreatenCoerce.Correspondence:
  description: someone threatens another by phone or in writing
  roles:
    Recipient:
    Communicator:
    Place:
    Time:
Contact.ThreatenCoerce.Unspecified:
  description: someone threatens or coerces another, by unstated means
  roles:
    Recipient:
    Communicator:
    Place:
    Time:
Control.ImpedeInterfereWith.Unspecified:
  description: someone hinders, foils or stops an activity
  roles:
    Impeder: who hinders it
    Place:
    Time:
Disaster.Crash.Unspecified:
  description: a vehicle crashes or collides
  roles:
    Vehicle:
    CrashObject: what the vehicle hits
    Place:
    Time:
Disaster.DiseaseOutbreak.Unspecified:
  description: a disease spreads through a population
  roles:
    Victim:
    Place:
    Disease:
    Time:
GenericCrime.GenericCrime.GenericCrime:
  description: someone commits a crime that no other type covers
  roles:
    Perpetrator:
    Victim:
    Place:
    Time:
Justice.Acquit.Unspecified:
  description: a court finds a defendant not guilty
  roles:
    Defendant:
    Place:
    Time:
Justice.ArrestJailDetain.Unspecified:
  description: someone is arrested, detained or jailed
  roles:
    Detainee:
    Jailer: who arrests or holds them
    Place:
    Time:
Justice.ChargeIndict.Unspecified:
  description: someone is charged with or accused of a crime
  roles:
    Defendant:
    Prosecutor:
    Place:
    JudgeCourt: the judge or court
    Time:
Justice.Convict.Unspecified:
  description: a court finds a defendant guilty
  roles:
    Defendant:
    JudgeCourt: the judge or court
    Place:
    Time:
Justice.InvestigateCrime.Unspecified:
  description: authorities investigate a crime or a suspect
  roles:
    Investigator:
    Defendant:
    Place:
    ObservedEntity:
    Observer:
    Time:
Justice.ReleaseParole.Unspecified:
  description: someone is freed from custody or paroled
  roles:
    Defendant:
    JudgeCourt: the judge or court
    Place:
    Time:
Justice.Sentence.Unspecified:
  description: a court sets a convicted person's punishment
  roles:
    Defendant:
    JudgeCourt: the judge or court
    Place:
    Time:
Justice.TrialHearing.Unspecified:
  description: a court tries or hears a case
  roles:
    Defendant:
    JudgeCourt: the judge or court
    Place:
    Prosecutor:
    Time:
Life.Die.Unspecified:
  description: someone dies or is killed
  roles:
    Victim:
    Killer:
    Place:
    Time:
Life.Infect.Unspecified:
  description: someone catches a disease
  roles:
    Victim:
    Place:
    Time:
Life.Injure.Unspecified:
  description: someone is hurt or wounded
  roles:
    Victim:
    Injurer: who causes the injury
    Instrument: the weapon used
    BodyPart:
    Place:
    Time:
Medical.Intervention.Unspecified:
  description: a patient receives medical care
  roles:
    Patient:
    Treater: who gives the care
    Place:
    Time:
Movement.Transportation.Evacuation:
  description: people are moved out of danger
  roles:
    PassengerArtifact: the people or goods moved
    Origin:
    Destination:
    Transporter: who travels or moves them
    Place:
    Time:
Movement.Transportation.IllegalTransportation:
  description: people or goods are smuggled or trafficked
  roles:
    PassengerArtifact: the people or goods moved
    Destination:
    Transporter: who travels or moves them
    Vehicle:
    Place:
    Time:
Movement.Transportation.PreventPassage:
  description: someone blocks people or goods from passing
  roles:
    Destination:
    Preventer: who blocks the way
    Vehicle:
    PassengerArtifact: the people or goods moved
    Origin:
    Transporter: who travels or moves them
    Place:
    Time:
Movement.Transportation.Unspecified:
  description: people or goods travel or are moved
  roles:
    PassengerArtifact: the people or goods moved
    Destination:
    Vehicle:
    Transporter: who travels or moves them
    Origin:
    Place:
    Time:
Personnel.EndPosition.Unspecified:
  description: a person quits, retires or is removed from a post
  roles:
    Employee:
    PlaceOfEmployment: the employer
    Place:
    Time:
Personnel.StartPosition.Unspecified:
  description: a person is hired or takes up a post
  roles:
    Employee:
    PlaceOfEmployment: the employer
    Place:
    Time:
Transaction.Donation.Unspecified:
  description: someone gives money or goods for nothing in return
  roles:
    ArtifactMoney: the money or goods given
    Giver:
    Recipient:
    Place:
    Time:
Transaction.ExchangeBuySell.Unspecified:
  description: goods or services are bought, sold or traded
  roles:
    AcquiredEntity: what is bought
    Recipient: the buyer
    Giver: the seller
    PaymentBarter: what is paid
    Place:
    Time:
Business.Acquisition:
  description: a company buys or takes over another company
  roles:
    Buyer:
    Company: the company bought
    Seller:
    Price:
    Time:
Business.Merger:
  description: companies combine into one
  roles:
    Companies:
    Value: what the deal is worth
    Time:
Business.Funding:
  description: a company raises money from investors
  roles:
    Company:
    Investor:
    Amount:
    Time:
Business.Layoff:
  description: an employer cuts jobs
  roles:
    Employer:
    Employees: the workers or jobs cut
    Place:
    Time:
Business.Bankruptcy:
  description: a company goes bankrupt or becomes insolvent
  roles:
    Company:
    Debt:
    Place:
    Time:
Business.Founding:
  description: someone starts a company or organisation
  roles:
    Founder:
    Organization:
    Place:
    Time:
Business.Closure:
  description: a company shuts a plant, shop or business
  roles:
    Company:
    Facility: what is closed
    Place:
    Time:
Business.ProductLaunch:
  description: a company releases or unveils a product or service
  roles:
    Company:
    Product:
    Price:
    Place:
    Time:
Business.Recall:
  description: a faulty or unsafe product is recalled
  roles:
    Company:
    Product:
    Reason:
    Place:
    Time:
Business.Earnings:
  description: a company reports profit, loss or revenue
  roles:
    Company:
    Amount:
    Period: the quarter or year covered
    Time:
Business.PriceChange:
  description: a price, rate or share value rises or falls
  roles:
    Item: what changes in price
    Change: by how much
    NewPrice:
    Time:
Justice.Lawsuit:
  description: someone sues another in a civil court
  roles:
    Plaintiff:
    Defendant:
    Court:
    Reason:
    Time:
Justice.Fine:
  description: an authority orders someone to pay a penalty
  roles:
    Authority:
    Offender: who is fined
    Amount:
    Reason:
    Time:
Disaster.Earthquake:
  description: an earthquake or tremor strikes
  roles:
    Magnitude:
    Victim:
    Place:
    Time:
Disaster.Flood:
  description: water floods an area
  roles:
    Cause:
    Victim:
    Place:
    Time:
Disaster.Fire:
  description: a fire burns buildings or land
  roles:
    Property: what burns
    Cause:
    Victim:
    Place:
    Time:
Disaster.Storm:
  description: a storm, hurricane or tornado strikes
  roles:
    Storm: its name or kind
    Victim:
    Place:
    Time:
Cyber.Hacking:
  description: someone breaks into or disrupts computer systems
  roles:
    Hacker:
    Target:
    Method:
    StolenData:
    Time:
Politics.Election:
  description: voters choose someone for an office
  roles:
    Winner:
    Office:
    Voters:
    Place:
    Time:
Politics.Legislation:
  description: lawmakers pass, sign or repeal a law
  roles:
    Lawmaker:
    Law:
    Place:
    Time:
Politics.Sanction:
  description: a government imposes sanctions or an embargo
  roles:
    Imposer: who imposes it
    Target:
    Reason:
    Time:
Politics.Agreement:
  description: parties reach or sign a treaty or deal
  roles:
    Parties:
    Topic:
    Place:
    Time:
