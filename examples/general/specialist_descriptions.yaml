# Descriptions of the types and roles of the specialist corpora.
phee_types:
  Adverse_event: a drug or treatment causes a harmful effect
  Potential_therapeutic_event: a drug or treatment may bring a benefit
phee:
  Subject: the patients involved
  Subject.Age: the age of the patients
  Subject.Gender: the sex of the patients
  Subject.Population: how many patients
  Subject.Disorder: a condition that the patients already had
  Treatment: the therapy given
  Treatment.Drug: the drug given
  Treatment.Disorder: the condition being treated
  Treatment.Dosage: the dose given
  Treatment.Route: how the drug is administered
  Treatment.Duration: how long the treatment lasted
  Combination.Drug: a drug given together with another
  Effect: the outcome of the treatment
bionlp:
  theme: the entity or process affected
  cause: what brings it about
  site: the part of the molecule affected
  participant: an entity that takes part
  product: what is formed
  instrument: the substance or tool applied
  at location: where it happens
  to location: where it moves to
  from location: where it moves from
wlp:
  acts on: the material or item handled
  site: where it is put or added
  using: the tool or reagent used
  creates: what the step produces
mspt:
  recipe precursor: a starting material
  recipe target: the material being made
  participant material: an intermediate or other material
  solvent material: the liquid used as solvent
  atmosphere material: the surrounding gas
  apparatus: the equipment used
  condition: temperature, duration or another setting
