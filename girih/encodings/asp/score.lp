% The level with the highest score.
% Input:  _cost(V,C)   variable V lowers the score's logarithm by C, in steps of about 1e-6 bits
%         _true(V)

% Optimize
#minimize { C,V : _cost(V,C), _true(V) }.
