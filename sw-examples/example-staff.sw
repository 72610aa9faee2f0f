-- Made-up people, firms and towns, for docs/learning-rules.md. Most people live where they work.
-- Try `based-in works-for |Ada Ames>`, and then learn-rules lives-in at the console.

based-in |Acorn Foods> => |Brook>
based-in |Acorn Tools> => |Jarrow>
based-in |Acorn Books> => |Holme>
based-in |Acorn Boats> => |Fenton>
based-in |Beacon Foods> => |Eastwick>
based-in |Beacon Tools> => |Lowick>
based-in |Beacon Books> => |Kelby>
based-in |Beacon Boats> => |Dunmore>
based-in |Comet Foods> => |Ilford>
based-in |Comet Tools> => |Lowick>
based-in |Comet Books> => |Crail>
based-in |Comet Boats> => |Ashby>
based-in |Delta Foods> => |Kelby>
based-in |Delta Tools> => |Dunmore>
based-in |Delta Books> => |Eastwick>
based-in |Delta Boats> => |Fenton>
based-in |Ember Foods> => |Ilford>
based-in |Ember Tools> => |Ashby>
based-in |Ember Books> => |Jarrow>
based-in |Ember Boats> => |Crail>
based-in |Falcon Foods> => |Garth>
based-in |Falcon Tools> => |Brook>
based-in |Falcon Books> => |Garth>
based-in |Falcon Boats> => |Holme>

works-for |Ada Ames> => |Ember Books>

works-for |Ben Ames> => |Acorn Books>
lives-in |Ben Ames> => |Holme>

works-for |Cleo Ames> => |Beacon Boats>
lives-in |Cleo Ames> => |Dunmore>

works-for |Dev Ames> => |Comet Tools>
lives-in |Dev Ames> => |Lowick>

works-for |Eva Ames> => |Comet Tools>
lives-in |Eva Ames> => |Lowick>

works-for |Finn Ames> => |Acorn Foods>
lives-in |Finn Ames> => |Brook>

works-for |Gus Ames> => |Ember Books>
lives-in |Gus Ames> => |Jarrow>

works-for |Hana Ames> => |Acorn Books>
lives-in |Hana Ames> => |Lowick>

works-for |Ivo Ames> => |Acorn Books>
lives-in |Ivo Ames> => |Holme>

works-for |Jo Ames> => |Ember Tools>
lives-in |Jo Ames> => |Ashby>

works-for |Kai Ames> => |Ember Tools>
lives-in |Kai Ames> => |Brook>

works-for |Lea Ames> => |Comet Books>
lives-in |Lea Ames> => |Crail>

works-for |Max Ames> => |Delta Foods>
lives-in |Max Ames> => |Kelby>

works-for |Nia Ames> => |Comet Books>
lives-in |Nia Ames> => |Crail>

works-for |Otto Ames> => |Ember Books>
lives-in |Otto Ames> => |Fenton>

works-for |Pia Ames> => |Acorn Foods>
lives-in |Pia Ames> => |Brook>

works-for |Raj Ames> => |Falcon Foods>
lives-in |Raj Ames> => |Garth>

works-for |Sam Ames> => |Comet Boats>
lives-in |Sam Ames> => |Ashby>

works-for |Tess Ames> => |Ember Books>
lives-in |Tess Ames> => |Jarrow>

works-for |Uma Ames> => |Falcon Foods>
lives-in |Uma Ames> => |Garth>

works-for |Ada Bell> => |Comet Foods>
lives-in |Ada Bell> => |Ilford>

works-for |Ben Bell> => |Falcon Foods>
lives-in |Ben Bell> => |Garth>

works-for |Cleo Bell> => |Falcon Boats>
lives-in |Cleo Bell> => |Holme>

works-for |Dev Bell> => |Ember Books>
lives-in |Dev Bell> => |Jarrow>

works-for |Eva Bell> => |Acorn Tools>
lives-in |Eva Bell> => |Jarrow>

works-for |Finn Bell> => |Ember Foods>

works-for |Gus Bell> => |Falcon Foods>
lives-in |Gus Bell> => |Garth>

works-for |Hana Bell> => |Beacon Foods>
lives-in |Hana Bell> => |Eastwick>

works-for |Ivo Bell> => |Comet Boats>
lives-in |Ivo Bell> => |Ashby>

works-for |Jo Bell> => |Acorn Tools>
lives-in |Jo Bell> => |Jarrow>

works-for |Kai Bell> => |Falcon Foods>
lives-in |Kai Bell> => |Garth>

works-for |Lea Bell> => |Falcon Tools>
lives-in |Lea Bell> => |Brook>

works-for |Max Bell> => |Falcon Books>
lives-in |Max Bell> => |Garth>

works-for |Nia Bell> => |Acorn Foods>
lives-in |Nia Bell> => |Brook>

works-for |Otto Bell> => |Comet Tools>
lives-in |Otto Bell> => |Lowick>

works-for |Pia Bell> => |Falcon Foods>
lives-in |Pia Bell> => |Garth>

works-for |Raj Bell> => |Ember Foods>
lives-in |Raj Bell> => |Ilford>

works-for |Sam Bell> => |Delta Boats>
lives-in |Sam Bell> => |Kelby>

works-for |Tess Bell> => |Acorn Boats>
lives-in |Tess Bell> => |Fenton>

works-for |Uma Bell> => |Comet Foods>
lives-in |Uma Bell> => |Ilford>

works-for |Ada Cole> => |Falcon Tools>
lives-in |Ada Cole> => |Brook>

works-for |Ben Cole> => |Falcon Tools>
lives-in |Ben Cole> => |Brook>

works-for |Cleo Cole> => |Acorn Foods>
lives-in |Cleo Cole> => |Lowick>

works-for |Dev Cole> => |Ember Boats>
lives-in |Dev Cole> => |Ashby>

works-for |Eva Cole> => |Delta Boats>
lives-in |Eva Cole> => |Fenton>

works-for |Finn Cole> => |Ember Foods>
lives-in |Finn Cole> => |Ilford>

works-for |Gus Cole> => |Ember Books>
lives-in |Gus Cole> => |Jarrow>

works-for |Hana Cole> => |Beacon Boats>
lives-in |Hana Cole> => |Dunmore>

works-for |Ivo Cole> => |Acorn Tools>
lives-in |Ivo Cole> => |Jarrow>

works-for |Jo Cole> => |Acorn Boats>
lives-in |Jo Cole> => |Fenton>

works-for |Kai Cole> => |Comet Tools>

works-for |Lea Cole> => |Acorn Foods>
lives-in |Lea Cole> => |Brook>

works-for |Max Cole> => |Ember Foods>
lives-in |Max Cole> => |Ilford>

works-for |Nia Cole> => |Delta Foods>
lives-in |Nia Cole> => |Kelby>

works-for |Otto Cole> => |Acorn Foods>
lives-in |Otto Cole> => |Brook>

works-for |Pia Cole> => |Delta Books>
lives-in |Pia Cole> => |Eastwick>

works-for |Raj Cole> => |Acorn Books>
lives-in |Raj Cole> => |Holme>

works-for |Sam Cole> => |Acorn Foods>
lives-in |Sam Cole> => |Brook>

works-for |Tess Cole> => |Ember Tools>
lives-in |Tess Cole> => |Ashby>

works-for |Uma Cole> => |Falcon Tools>
lives-in |Uma Cole> => |Brook>

works-for |Ada Dunn> => |Falcon Foods>
lives-in |Ada Dunn> => |Garth>

works-for |Ben Dunn> => |Beacon Books>
lives-in |Ben Dunn> => |Kelby>

works-for |Cleo Dunn> => |Comet Foods>
lives-in |Cleo Dunn> => |Ilford>

works-for |Dev Dunn> => |Ember Books>
lives-in |Dev Dunn> => |Jarrow>

works-for |Eva Dunn> => |Falcon Boats>
lives-in |Eva Dunn> => |Holme>

works-for |Finn Dunn> => |Beacon Boats>
lives-in |Finn Dunn> => |Dunmore>

works-for |Gus Dunn> => |Acorn Tools>
lives-in |Gus Dunn> => |Jarrow>

works-for |Hana Dunn> => |Beacon Foods>
lives-in |Hana Dunn> => |Eastwick>

works-for |Ivo Dunn> => |Ember Foods>
lives-in |Ivo Dunn> => |Ilford>

works-for |Jo Dunn> => |Acorn Tools>
lives-in |Jo Dunn> => |Jarrow>

works-for |Kai Dunn> => |Comet Books>
lives-in |Kai Dunn> => |Crail>

works-for |Lea Dunn> => |Beacon Tools>
lives-in |Lea Dunn> => |Lowick>

works-for |Max Dunn> => |Delta Books>
lives-in |Max Dunn> => |Eastwick>

works-for |Nia Dunn> => |Delta Tools>
lives-in |Nia Dunn> => |Dunmore>

works-for |Otto Dunn> => |Comet Foods>
lives-in |Otto Dunn> => |Ilford>

works-for |Pia Dunn> => |Acorn Boats>
lives-in |Pia Dunn> => |Fenton>

works-for |Raj Dunn> => |Acorn Books>
lives-in |Raj Dunn> => |Holme>

works-for |Sam Dunn> => |Beacon Foods>
lives-in |Sam Dunn> => |Eastwick>

works-for |Tess Dunn> => |Beacon Boats>
lives-in |Tess Dunn> => |Dunmore>

works-for |Uma Dunn> => |Acorn Boats>
lives-in |Uma Dunn> => |Fenton>

works-for |Ada Ford> => |Falcon Boats>
lives-in |Ada Ford> => |Holme>

works-for |Ben Ford> => |Ember Foods>
lives-in |Ben Ford> => |Ilford>

works-for |Cleo Ford> => |Ember Books>
lives-in |Cleo Ford> => |Lowick>

works-for |Dev Ford> => |Ember Foods>
lives-in |Dev Ford> => |Ilford>

works-for |Eva Ford> => |Delta Tools>
lives-in |Eva Ford> => |Dunmore>

works-for |Finn Ford> => |Acorn Tools>
lives-in |Finn Ford> => |Jarrow>

works-for |Gus Ford> => |Beacon Books>
lives-in |Gus Ford> => |Kelby>

works-for |Hana Ford> => |Acorn Boats>
lives-in |Hana Ford> => |Fenton>

works-for |Ivo Ford> => |Falcon Boats>
lives-in |Ivo Ford> => |Holme>

works-for |Jo Ford> => |Beacon Boats>
lives-in |Jo Ford> => |Dunmore>

works-for |Kai Ford> => |Falcon Tools>
lives-in |Kai Ford> => |Brook>

works-for |Lea Ford> => |Comet Boats>
lives-in |Lea Ford> => |Ashby>

works-for |Max Ford> => |Comet Tools>
lives-in |Max Ford> => |Lowick>

works-for |Nia Ford> => |Ember Boats>
lives-in |Nia Ford> => |Crail>

works-for |Otto Ford> => |Acorn Books>
lives-in |Otto Ford> => |Holme>

works-for |Pia Ford> => |Falcon Books>
lives-in |Pia Ford> => |Garth>

works-for |Raj Ford> => |Comet Tools>
lives-in |Raj Ford> => |Lowick>

works-for |Sam Ford> => |Delta Books>
lives-in |Sam Ford> => |Eastwick>

works-for |Tess Ford> => |Acorn Foods>
lives-in |Tess Ford> => |Brook>

works-for |Uma Ford> => |Delta Boats>
lives-in |Uma Ford> => |Fenton>

works-for |Ada Gray> => |Delta Foods>
lives-in |Ada Gray> => |Kelby>

works-for |Ben Gray> => |Beacon Boats>
lives-in |Ben Gray> => |Lowick>

works-for |Cleo Gray> => |Beacon Foods>
lives-in |Cleo Gray> => |Ilford>

works-for |Dev Gray> => |Ember Books>
lives-in |Dev Gray> => |Jarrow>

works-for |Eva Gray> => |Falcon Foods>
lives-in |Eva Gray> => |Garth>

works-for |Finn Gray> => |Delta Boats>
lives-in |Finn Gray> => |Fenton>

works-for |Gus Gray> => |Ember Tools>
lives-in |Gus Gray> => |Ashby>

works-for |Hana Gray> => |Delta Foods>
lives-in |Hana Gray> => |Kelby>

works-for |Ivo Gray> => |Delta Books>
lives-in |Ivo Gray> => |Eastwick>

works-for |Jo Gray> => |Falcon Boats>
lives-in |Jo Gray> => |Holme>

works-for |Kai Gray> => |Falcon Tools>
lives-in |Kai Gray> => |Brook>

works-for |Lea Gray> => |Comet Books>
lives-in |Lea Gray> => |Eastwick>

works-for |Max Gray> => |Acorn Foods>
lives-in |Max Gray> => |Brook>

works-for |Nia Gray> => |Comet Books>
lives-in |Nia Gray> => |Crail>

works-for |Otto Gray> => |Falcon Boats>
lives-in |Otto Gray> => |Holme>

works-for |Pia Gray> => |Beacon Tools>
lives-in |Pia Gray> => |Lowick>

works-for |Raj Gray> => |Delta Books>
lives-in |Raj Gray> => |Eastwick>

works-for |Sam Gray> => |Comet Books>
lives-in |Sam Gray> => |Crail>

works-for |Tess Gray> => |Comet Foods>
lives-in |Tess Gray> => |Ilford>

works-for |Uma Gray> => |Acorn Boats>
lives-in |Uma Gray> => |Fenton>
