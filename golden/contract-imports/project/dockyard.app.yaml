name: harbour
version: 0.1.0
tools:
  - {name: raises, input: harbour.raises.Berth}
  - {name: exits, input: harbour.exits.Berth}
  - {name: lacks, input: harbour.lacks.Berth}
  - {name: unparsable, input: harbour.unparsable.Berth}
  - {name: vanishes, input: harbour.vanishes.Berth}
