% A route leads from a start to a goal, or none does; and the shortest has a length in a range.
% Input:  _start(G,N,V), _goal(G,N,V), _arc(G,From,To,Steps,V): each holds if _true(V)
%         _open(G) or _closed(G); _least(G,Steps), _most(G,Steps)
%         _horizon(G,Steps): how far the bounds need steps to be counted
#defined _start/3. #defined _goal/3. #defined _arc/5. #defined _open/1. #defined _closed/1.
#defined _least/2. #defined _most/2. #defined _horizon/2.

% Define
_reached(G,N) :- _start(G,N,V), _true(V).
_reached(G,To) :- _reached(G,From), _arc(G,From,To,_,V), _true(V).
_arrived(G) :- _goal(G,N,V), _true(V), _reached(G,N).

_after(G,N,0) :- _start(G,N,V), _true(V), _horizon(G,_).
_after(G,To,D+S) :- _after(G,From,D), _arc(G,From,To,S,V), _true(V), _horizon(G,H), D+S <= H.
_length(G,D) :- _goal(G,N,V), _true(V), _after(G,N,D).

% Test
:- _open(G), not _arrived(G).
:- _closed(G), _arrived(G).
:- _least(G,Low), _length(G,D), D < Low.
:- _most(G,_), not _length(G,_).
