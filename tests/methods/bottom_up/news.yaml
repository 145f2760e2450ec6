# Model-written news stories and reference summaries. The people, places and events are fiction.
- text: |
    It was still dark when the first buses arrived. Nobody had slept much.

    More than 4,000 people were evacuated from the town of Marlow Creek on Tuesday after a freight train carrying chlorine derailed near a primary school, officials said. Eleven of its 62 cars left the track shortly after 3 a.m., and two of them began to leak.

    "We heard a bang and then the sirens," said a baker who lives on Station Road. "I grabbed the dog and left the ovens on."

    The valley has grown quickly over the past decade as families priced out of the coast have moved inland in search of gardens and shorter queues for the doctor.

    Nineteen people were taken to hospital with breathing problems, and three remain in a serious condition. The county opened shelters in two sports halls. Volunteers handed out blankets and soup there throughout the morning.

    Investigators believe a broken rail caused the derailment. The line was last inspected in March. It was built in 1911 to carry timber, and passenger services ended decades ago.

    A report by a transport charity several years ago argued that rural lines across the country receive too little attention from those who set the budgets.

    Residents will not be allowed home before Friday, the fire chief said. The weather is expected to stay dry for the rest of the week.
  reference: |
    More than 4,000 people evacuated from Marlow Creek after a freight train carrying chlorine derailed.
    Nineteen people were taken to hospital, three in a serious condition.
    Investigators believe a broken rail caused the derailment.
- text: |
    A former bank manager has been jailed for nine years for stealing $2.3 million from elderly customers. The court was full for the hearing, which lasted most of the afternoon. Several people had queued outside since eight o'clock.

    Dennis Harrow, 54, forged signatures to empty the accounts of 31 pensioners over seven years. He spent the money on racehorses and a villa in Portugal, prosecutors said.

    The branch stands between a chemist and a shoe shop on the high street. It has since been refurbished.

    Charities that work with older people have long argued that the closure of small branches and the spread of online services leave many of them confused and alone.

    Harrow was caught when a 91-year-old widow asked a cashier why her savings had shrunk. He admitted 14 counts of fraud in October.

    "You were trusted, and you knew it," the judge told him. His lawyer said that he was ashamed. He showed no emotion as he was led away.

    The courthouse, which was designed by a local architect in the 1880s, is itself due to shut for repairs to its heating system later in the year.

    The bank has repaid all of the victims with interest. A spokeswoman said that its checks were kept under constant review. A further hearing is due in the spring.
  reference: |
    Former bank manager Dennis Harrow, 54, jailed for nine years for stealing $2.3 million from elderly customers.
    He forged signatures of 31 pensioners and spent the money on racehorses and a villa in Portugal.
    Harrow was caught when a 91-year-old widow asked about her savings.
- text: |
    Most of us know the feeling. The clock strikes three, and the eyelids begin to droop. Some reach for coffee and others for a biscuit.

    Now a study has found that a 20-minute afternoon nap can lower blood pressure as much as cutting down on salt. Researchers at Eastbridge University followed 3,200 adults for six years. Those who napped regularly were 18 percent less likely to have a stroke.

    The volunteers wore wristbands and filled in a diary each evening. They were paid a small fee for their trouble.

    Sleep has become a large industry in its own right, with shops offering everything from weighted blankets and scented pillows to recordings of distant thunder.

    But naps longer than an hour were linked to a higher risk of diabetes, the researchers warned. It is not clear why.

    "We were surprised, to be honest," said the lead author. "I have started closing my office door after lunch."

    A number of painters, generals and prime ministers are said to have sworn by a rest in the middle of the day, although such stories are hard to check.

    Siestas have long been a custom in hot countries. Some companies have installed sleeping pods, though few staff use them. The paper appears in this month's issue of a cardiology journal.
  reference: |
    Study found a 20-minute afternoon nap can lower blood pressure as much as cutting salt.
    Researchers followed 3,200 adults, and regular nappers were 18 percent less likely to have a stroke.
    Naps longer than an hour were linked to a higher risk of diabetes.
- text: |
    Northgate United beat Port Ellery 3-2 on Saturday to reach the cup final for the first time in 40 years. Rain fell throughout the match, and the pitch cut up badly. The kick-off had been put back by ten minutes because of traffic.

    The visitors began well and passed the ball neatly. Their supporters sang without a pause behind the goal.

    Teenage striker Joel Amadi scored twice, including the winner in the 94th minute. Amadi, 18, was playing only his fourth senior game.

    The ground, which sits between a gasworks and a canal, has changed little since the stand on its western side was put up by volunteers after the war.

    Port Ellery captain Luis Ferrer was sent off in the second half for a foul on the goalkeeper. There were few complaints about that. A corner came to nothing soon afterwards.

    "I can't feel my legs," the manager said. "These lads just don't know when to stop."

    Both teams wore black armbands in memory of a long-serving groundsman, and a brass band from a nearby school played on the halfway line during the interval.

    Northgate will face champions Calder City in the final on May 17. Tickets go on sale next week, and the club shop will open late.
  reference: |
    Northgate United beat Port Ellery 3-2 to reach the cup final for the first time in 40 years.
    Joel Amadi, 18, scored twice, including a 94th-minute winner.
    Port Ellery captain Luis Ferrer was sent off.
    Northgate face Calder City in the final on May 17.
- text: |
    The sign on the gate still promises a job for life. The paint is peeling now.

    Carmaker Veltra will close its Dunmore factory next year with the loss of 2,700 jobs, the company announced on Monday. Workers were called into the canteen at the start of the morning shift. Many left in silence.

    Veltra blamed falling demand for diesel cars and high energy costs. Production will move to a new plant in Slovakia.

    Economists have debated for a generation whether towns that lose a large employer do better to chase another one or to encourage many small businesses instead.

    The first car rolled off the line in 1968, and it is kept in a local museum. At that time the town had three cinemas and a dance hall.

    Unions said they would ballot members on strike action. "This isn't over," one steward said. "We have heard it all before."

    On the parade of shops opposite the main entrance, the owner of a sandwich bar was wiping down his counter and listening to the radio for any further news.

    The government has promised $40 million to retrain the workers. A minister is expected to visit at some point this month. Shares in the company closed slightly higher.
  reference: |
    Carmaker Veltra will close its Dunmore factory next year with the loss of 2,700 jobs.
    The company blamed falling demand for diesel cars, and production will move to Slovakia.
    Unions will ballot members on strike action.
- text: |
    A hiker who was missing for nine days in the Corran Mountains has been found alive. The range is popular with walkers in summer and has more than 200 miles of trails. Maps are sold at the visitor centre.

    Helen Ostrow, 47, broke her ankle when she fell into a ravine on June 3. She survived by drinking rainwater and eating wild berries.

    Her car had been found in a lay-by. Friends put up posters in nearby villages, and a cafe gave the searchers free tea.

    The number of visitors to the country's national parks has risen steadily since a popular television drama was filmed among the lakes and forests several summers ago.

    A helicopter crew spotted Ostrow on Thursday after she used a mirror to signal to them. She is in a stable condition in hospital.

    "It's the call we were praying for," her brother said. "We can't thank everybody enough."

    Outdoor shops sell a wide range of whistles, beacons and foil blankets, although instructors tend to say that a good pair of boots matters a great deal more.

    Rangers advise visitors to tell someone their route. Phone signal in the area is poor, and the weather can change quickly.
  reference: |
    Hiker Helen Ostrow, 47, found alive after nine days missing in the Corran Mountains.
    She broke her ankle in a ravine and survived on rainwater and wild berries.
    A helicopter crew spotted her after she signalled with a mirror.
- text: |
    For years it propped open a barn door. The farmer's children used to sit on it to pull off their boots.

    A stone found on a farm near Aldwick has been identified as a 4.5-billion-year-old meteorite worth $180,000. The 22-pound rock is made mostly of iron and nickel.

    Farmer Tom Reddy took it to a museum after watching a television programme about space. He had to wait some time at the front desk. The curator was at lunch.

    The surrounding countryside is better known for its sheep, its dry stone walls and an annual cheese fair that draws visitors from all over the county.

    Scientists say the meteorite probably fell to Earth in the 1930s. Thousands of smaller ones land each year, mostly in the sea. Few are ever noticed.

    "I've been tripping over it all my life," he said. "My wife wanted it thrown out."

    Collectors have traded in such objects since at least the eighteenth century, when many learned societies still refused to accept that stones could come from the sky.

    Reddy plans to sell the meteorite at auction and give half of the money to the village school. He now uses a brick for the door.
  reference: |
    Stone used as a doorstop on a farm is a 4.5-billion-year-old meteorite worth $180,000.
    Farmer Tom Reddy took it to a museum after watching a television programme.
    He plans to sell it at auction and give half of the money to the village school.
- text: |
    Hackers have stolen the personal details of 6 million customers of the airline Skyreach, the company said on Wednesday. The statement was posted on its website in the early evening. It ran to four paragraphs.

    The stolen data includes names, passport numbers and home addresses. Credit card details were not taken.

    Such attacks have become more common in recent years. Experts often recommend using a different password for each site. Many people still do not.

    Firms of every size now keep far more information than they once did, partly because storing it has become so cheap that nobody troubles to throw anything away.

    Skyreach discovered the breach in January but waited three months to tell customers. The privacy regulator has opened an investigation and could fine the airline up to $90 million.

    "I only found out from my neighbour," said one passenger at the airport. "It's not good enough, is it?"

    In the departure hall, families in holiday clothes queued at the check-in desks as usual while a cleaner steered his machine slowly between the rows of seats.

    Flights are running as normal. The airline, which was founded in 1994, serves 70 destinations and is known for its purple planes.
  reference: |
    Hackers stole personal details of 6 million Skyreach customers, including passport numbers and home addresses.
    The airline discovered the breach in January but waited three months to tell customers.
    The privacy regulator could fine it up to $90 million.
- text: |
    The counting went on late into the night. By two in the morning the sandwiches had run out.

    Schoolteacher Amara Lindqvist has been elected mayor of Westhaven, defeating the three-term incumbent by just 212 votes. Lindqvist, 34, will be the first woman to lead the city.

    Ballot boxes from the islands came in by ferry, as they always do. One was briefly mislaid in a corridor.

    Local elections seldom attract much notice outside the region, and national newspapers have tended to treat them mainly as a guide to the mood of the country.

    She campaigned on a promise to freeze rents and make buses free for children. Her posters were a familiar sight in shop windows.

    Outgoing mayor Victor Brandt has demanded a recount. "There are questions to be answered," he told reporters, without saying what they were.

    The count took place in a leisure centre on the ring road, where the badminton courts had been covered with brown paper and rows of folding tables.

    Turnout was 68 percent, the highest in 30 years. The mayor's chain of office dates from 1850 and weighs almost three pounds. It is kept in a safe at the town hall.
  reference: |
    Schoolteacher Amara Lindqvist, 34, elected mayor of Westhaven by just 212 votes.
    She will be the first woman to lead the city and promised to freeze rents.
    Outgoing mayor Victor Brandt has demanded a recount.
- text: |
    A fire has destroyed the 600-year-old roof of St Brannock's Cathedral. Smoke could be seen from the motorway, and crowds gathered on the bridge to watch. Some people took photographs.

    More than 120 firefighters fought the blaze for eleven hours on Sunday night. No one was injured.

    The cathedral appears on the city's coat of arms and on a good many tea towels. A market is held in the square on Fridays.

    Old buildings are notoriously difficult to insure, and the people who look after them often rely on a mixture of grants, gift shops and sponsored walks to pay the bills.

    Police have arrested a 29-year-old roofer on suspicion of causing the fire through negligence. Staff formed a human chain to rescue medieval manuscripts from the library.

    "It is only wood and stone, but it is our wood and stone," the dean said. He had not been to bed.

    A novelist who grew up in one of the surrounding villages once described the view of the tower from the water meadows as the finest in the whole of the north.

    Repairs are expected to cost $55 million and take at least six years. Services will be held in a nearby hall for the time being. Several roads remain closed.
  reference: |
    Fire destroyed the 600-year-old roof of St Brannock's Cathedral on Sunday night.
    More than 120 firefighters fought the blaze and no one was injured.
    Police arrested a 29-year-old roofer.
    Repairs are expected to cost $55 million and take six years.
