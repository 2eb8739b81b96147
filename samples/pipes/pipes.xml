<set>
  <tiles>
    <tile name="wall" symmetry="X" weight="5"/>
    <tile name="vent" symmetry="X" weight="0.4"/>
    <tile name="pipe" symmetry="I" weight="2.5"/>
    <tile name="joint" symmetry="I" weight="1.2"/>
    <tile name="valve" symmetry="I" weight="0.35"/>
    <tile name="bend" symmetry="L" weight="1"/>
    <tile name="tee" symmetry="T" weight="0.25"/>
    <tile name="gauge" symmetry="T" weight="0.04"/>
    <tile name="glass" symmetry="I" weight="2.2"/>
    <tile name="glass-bend" symmetry="L" weight="0.6"/>
    <tile name="tank" symmetry="T" weight="0.04"/>
    <tile name="crossing" symmetry="I" weight="1.5"/>
    <tile name="pump" symmetry="T" weight="0.06"/>
  </tiles>
  <neighbors>
    <!-- Joined by copper -->
    <neighbor left="pipe" right="pipe"/>
    <neighbor left="pipe" right="joint"/>
    <neighbor left="pipe" right="valve"/>
    <neighbor left="pipe" right="bend 1"/>
    <neighbor left="pipe" right="tee"/>
    <neighbor left="pipe" right="tee 3"/>
    <neighbor left="pipe" right="gauge 3"/>
    <neighbor left="pipe" right="crossing"/>
    <neighbor left="pipe" right="pump 3"/>
    <neighbor left="joint" right="bend 1"/>
    <neighbor left="joint" right="crossing"/>
    <neighbor left="valve" right="bend 1"/>
    <neighbor left="valve" right="crossing"/>
    <neighbor left="bend" right="bend 2"/>
    <neighbor left="bend" right="tee"/>
    <neighbor left="bend" right="tee 2"/>
    <neighbor left="bend" right="tee 3"/>
    <neighbor left="bend" right="gauge 3"/>
    <neighbor left="bend" right="crossing"/>
    <neighbor left="bend" right="pump 3"/>
    <neighbor left="tee" right="crossing"/>
    <neighbor left="tee 1" right="crossing"/>
    <neighbor left="gauge 1" right="crossing"/>
    <neighbor left="crossing" right="crossing"/>
    <neighbor left="crossing" right="pump 3"/>
    <!-- Joined by glass -->
    <neighbor left="glass" right="glass"/>
    <neighbor left="glass" right="glass-bend 1"/>
    <neighbor left="glass" right="tank 3"/>
    <neighbor left="glass" right="crossing 1"/>
    <neighbor left="glass" right="pump 1"/>
    <neighbor left="glass-bend" right="glass-bend 2"/>
    <neighbor left="glass-bend" right="tank 3"/>
    <neighbor left="glass-bend" right="crossing 1"/>
    <neighbor left="glass-bend" right="pump 1"/>
    <neighbor left="tank 1" right="crossing 1"/>
    <neighbor left="crossing 1" right="crossing 1"/>
    <neighbor left="crossing 1" right="pump 1"/>
    <!-- Side by side -->
    <neighbor left="wall" right="wall"/>
    <neighbor left="wall" right="vent"/>
    <neighbor left="wall" right="pipe 1"/>
    <neighbor left="wall" right="joint 1"/>
    <neighbor left="wall" right="valve 1"/>
    <neighbor left="wall" right="bend"/>
    <neighbor left="wall" right="tee 1"/>
    <neighbor left="wall" right="gauge"/>
    <neighbor left="wall" right="gauge 1"/>
    <neighbor left="wall" right="glass 1"/>
    <neighbor left="wall" right="glass-bend"/>
    <neighbor left="wall" right="tank"/>
    <neighbor left="wall" right="tank 1"/>
    <neighbor left="wall" right="pump"/>
    <neighbor left="vent" right="pipe 1"/>
    <neighbor left="vent" right="glass 1"/>
    <neighbor left="pipe 1" right="pipe 1"/>
    <neighbor left="pipe 1" right="joint 1"/>
    <neighbor left="pipe 1" right="valve 1"/>
    <neighbor left="pipe 1" right="bend"/>
    <neighbor left="pipe 1" right="tee 1"/>
    <neighbor left="pipe 1" right="gauge"/>
    <neighbor left="pipe 1" right="gauge 1"/>
    <neighbor left="pipe 1" right="glass 1"/>
    <neighbor left="pipe 1" right="glass-bend"/>
    <neighbor left="pipe 1" right="tank"/>
    <neighbor left="pipe 1" right="tank 1"/>
    <neighbor left="pipe 1" right="pump"/>
    <neighbor left="joint 1" right="glass 1"/>
    <neighbor left="valve 1" right="glass 1"/>
    <neighbor left="bend 1" right="bend"/>
    <neighbor left="bend 1" right="bend 3"/>
    <neighbor left="bend 1" right="glass 1"/>
    <neighbor left="bend 1" right="glass-bend"/>
    <neighbor left="bend 1" right="glass-bend 3"/>
    <neighbor left="tee 3" right="glass 1"/>
    <neighbor left="gauge" right="glass 1"/>
    <neighbor left="gauge 3" right="glass 1"/>
    <neighbor left="glass 1" right="glass 1"/>
    <neighbor left="glass 1" right="glass-bend"/>
    <neighbor left="glass 1" right="tank"/>
    <neighbor left="glass 1" right="tank 1"/>
    <neighbor left="glass 1" right="pump"/>
    <neighbor left="glass-bend 1" right="glass-bend"/>
    <neighbor left="glass-bend 1" right="glass-bend 3"/>
  </neighbors>
</set>
