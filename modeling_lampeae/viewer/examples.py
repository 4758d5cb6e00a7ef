"""The demo's examples: for each button, an invented text and a schema in YAML."""

EXAMPLES = {
    "Business": (
        "Harbour Foods bought the bakery chain Crumb & Co for $240 million on Tuesday. The company said that it may "
        "lay off up to 300 warehouse workers in Leeds next year.",
        """\
Acquisition: [Buyer, Company bought, Price, Time]
Layoff:
  description: an employer dismisses staff to cut costs
  roles:
    Employer: the organisation that cuts the jobs
    Employees:
    Place:
    Time:
""",
    ),
    "Disasters": (
        "A flood hit the town of Alder Creek on Sunday night and destroyed at least 40 homes. Firefighters evacuated "
        "about 1,200 residents to a nearby school. No one was injured.",
        """\
Flood: [Place, Time]
Destruction: [Cause, Thing destroyed]
Evacuation: [Rescuer, People moved, Destination]
Injury: [Victim, Cause]
""",
    ),
    "Cyber attacks": (
        "Hackers stole the records of 80,000 patients from Northgate Clinic in March and demanded $2 million in "
        "bitcoin. The clinic did not pay the ransom, and its supplier patched the flaw on Friday.",
        """\
Data theft:
  description: an attacker copies private data
  roles: [Attacker, Victim, Data, Time]
Ransom demand: [Attacker, Amount]
Payment: [Payer, Money]
Patch: [Vendor, Vulnerability, Time]
""",
    ),
    "Everyday": (
        "My sister moved from Cork to Lisbon in May. Last week she adopted a grey kitten from a shelter, and she "
        "might buy a bicycle in the spring.",
        """\
Move: [Person, Origin, Destination, Time]
Adoption: [Adopter, Animal, Source, Time]
Purchase: [Buyer, Goods, Time]
""",
    ),
}
