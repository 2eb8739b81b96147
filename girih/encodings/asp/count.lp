% A number of cells lies in a range.
% Input:  _total(C,Low,High), _term(C,V,Cells), _true(V)

% Test
:- _total(C,Low,High), not Low <= #sum { Cells,V : _term(C,V,Cells), _true(V) } <= High.
